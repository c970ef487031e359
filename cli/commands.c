#include "cli/commands.h"

// clang-format off
const struct command *const commands[] = {
#ifndef HOLDFAST_CLI_ONLY
    &serve_command,
#endif
    &check_command, &audit_command, &why_command, &wait_command, &learn_command,
    &coverage_command, &profiles_command, &undo_command,
#ifndef HOLDFAST_CLI_ONLY
    &certs_command, &controller_command,
#endif
    &completion_command, &manual_command, NULL,
};
// clang-format on
