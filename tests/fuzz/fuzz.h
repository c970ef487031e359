/* What the libFuzzer targets share. */
#pragma once

#include "policy/config/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts with the message unless the condition holds, so that libFuzzer saves the input. */
void fuzz_expect(bool condition, const char *format, ...) PRINTF_LIKE(2, 3);

/* That each line of an output is text which a terminal shows as it is. Cuts it up. */
void fuzz_expect_printable(char *output);

/* The built-in profiles, and the profile "agent" that the rule cases mostly use. */
const struct config *fuzz_config(void);
