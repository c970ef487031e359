#include "cli/commands.h"

const struct command *const commands[] = {
    &serve_command,
    &certs_command,
    &controller_command,
    NULL,
};
