#include "cli/commands.h"

const struct command *const commands[] = {
    &certs_command,
    NULL,
};
