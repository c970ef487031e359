#include "cli/commands.h"

const struct command *const commands[] = {
    &serve_command,      &check_command,    &audit_command, &learn_command,
    &coverage_command,   &profiles_command, &certs_command, &controller_command,
    &completion_command, &manual_command,   NULL,
};
