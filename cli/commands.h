/* Every command, each defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command serve_command;
extern const struct command undo_command;
extern const struct command check_command;
extern const struct command audit_command;
extern const struct command why_command;
extern const struct command wait_command;
extern const struct command learn_command;
extern const struct command coverage_command;
extern const struct command profiles_command;
extern const struct command completion_command;
extern const struct command manual_command;
extern const struct command certs_command;
extern const struct command controller_command;

/* In the order that help shows them. Ends in NULL. */
extern const struct command *const commands[];
