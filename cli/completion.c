/* Shell completion, made from the command table. */
#include "cli/commands.h"

static const struct flag flags[] = {{0}};

static void print_bash_choices(const struct command *command)
{
    for (const struct flag *flag = command->flags; flag->name != NULL; flag++) {
        if (flag->choices != NULL) {
            printf("    %s:-%c | %s:--%s) choices='%s' ;;\n", command->name, flag->letter,
                   command->name, flag->name, flag->choices);
        }
    }
}

/* zsh runs the same function through its bash compatibility layer. */
static void print_bash(void)
{
    puts("_holdfast() {\n  local word=${COMP_WORDS[COMP_CWORD]} choices=\n  case "
         "$COMP_CWORD:${COMP_WORDS[1]} in");
    fputs("    1:*) choices='--help --version", stdout);
    for (size_t i = 0; commands[i] != NULL; i++) {
        printf(" %s", commands[i]->name);
    }
    puts("' ;;");
    for (size_t i = 0; commands[i] != NULL; i++) {
        printf("    *:%s) [[ $word == -* ]] && choices='--help", commands[i]->name);
        for (const struct flag *flag = commands[i]->flags; flag->name != NULL; flag++) {
            printf(" --%s", flag->name);
        }
        puts("' ;;");
    }
    puts("  esac\n  case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]} in");
    for (size_t i = 0; commands[i] != NULL; i++) {
        print_bash_choices(commands[i]);
    }
    puts("    *:completion) choices='bash zsh fish' ;;\n"
         "  esac\n"
         "  COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n"
         "}\n"
         "complete -o default -F _holdfast holdfast kubectl-holdfast");
}

static void print_fish_description(const char *description)
{
    AUTO_TEXT struct text quoted = {0};

    text_append_shell_word(&quoted, description);
    printf(" -d %s\n", quoted.data);
}

static void print_fish(void)
{
    for (size_t i = 0; commands[i] != NULL; i++) {
        printf("complete -c holdfast -f -n __fish_use_subcommand -a %s", commands[i]->name);
        print_fish_description(commands[i]->summary);
        for (const struct flag *flag = commands[i]->flags; flag->name != NULL; flag++) {
            printf("complete -c holdfast -n '__fish_seen_subcommand_from %s' -l %s%s",
                   commands[i]->name, flag->name, flag->value_name != NULL ? " -r" : "");
            print_fish_description(flag->help);
        }
    }
}

static int run(const struct arguments *arguments, struct error *err)
{
    const char *shell =
        doc_count(arguments->operands) == 1 ? doc_string(doc_item(arguments->operands, 0)) : "";

    if (text_equal(shell, "bash")) {
        print_bash();
    } else if (text_equal(shell, "zsh")) {
        puts("#compdef holdfast kubectl-holdfast\nautoload -U +X bashcompinit && bashcompinit");
        print_bash();
    } else if (text_equal(shell, "fish")) {
        print_fish();
    } else {
        error_write(err, "name one shell: bash, zsh or fish");
        return EXIT_ERROR;
    }
    return EXIT_CLEAN;
}

const struct command completion_command = {
    .name = "completion",
    .summary = "Print a completion script for a shell.",
    .operands = "bash|zsh|fish",
    .flags = flags,
    .run = run,
};
