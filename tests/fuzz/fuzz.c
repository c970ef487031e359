#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/yaml/reader.h"
#include "policy/rules/table.h"

void fuzz_expect(bool condition, const char *format, ...)
{
    va_list arguments;

    if (!condition) {
        fputs("FAULT: ", stderr);
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fputc('\n', stderr);
        abort();
    }
}

void fuzz_expect_printable(char *output)
{
    while (output != NULL) {
        const char *line = strsep(&output, "\n");

        fuzz_expect(text_is_printable(line), "a hidden character is in: %s", line);
    }
}

const struct config *fuzz_config(void)
{
    static const char text[] = "operators:\n"
                               "- name: agent\n"
                               "  owner: {group: example.com, kind: Agent}\n"
                               "  daemonSets: ['agent*', '!agent-init']\n"
                               "  nodeSelector: /spec/workload/nodeSelector\n"
                               "  tolerations: /spec/workload/tolerations\n"
                               "  extraNodeSelectorKeys: [example.com/ready]\n"
                               "  rbac: {names: ['agent-*'], recordAnnotation: record}\n"
                               "  writers: ['system:serviceaccount:scan:operator']\n";
    static struct config *config;

    if (config == NULL) {
        AUTO_JSON json_object *doc = NULL;
        struct error err = {""};

        fuzz_expect(yaml_parse(text, strlen(text), &doc, &err) &&
                        config_parse(doc, all_rules, &config, &err),
                    "%s", err.message);
    }
    return config;
}
