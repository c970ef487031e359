#include "base/clock.h"
#include "certs/directory.h"
#include "cli/commands.h"

static const struct flag flags[] = {
    {"dir", "DIR", "Where to write ca.crt, ca.key, tls.crt and tls.key.", .required = true},
    {"host", "NAME", "A DNS name or IP address of the server. Repeat for more.", .required = true},
    {"lifetime", "DURATION", "How long both certificates last.", .fallback = "365d"},
    {"force", NULL, .help = "Replace files that exist."},
    {0},
};

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO_ISSUED struct issued ca = {0};
    AUTO_ISSUED struct issued leaf = {0};
    const json_object *hosts = arguments_list(arguments, "host");
    const char *directory = arguments_string(arguments, "dir");
    time_t now = time(NULL);
    int64_t lifetime_s = 0;

    if (!issue_check_hosts(hosts, err)) {
        error_prefix(err, "--host");
        return EXIT_ERROR;
    }
    if (!issue_parse_lifetime("lifetime", arguments_string(arguments, "lifetime"), &lifetime_s,
                              err) ||
        !issue_ca(now, lifetime_s, &ca, err) ||
        !issue_leaf(ca.certificate.data, ca.key.data, hosts, now, lifetime_s, &leaf, err) ||
        !directory_write(directory, &ca, &leaf, arguments_has(arguments, "force"), err)) {
        return EXIT_ERROR;
    }
    printf("Wrote ca.crt, ca.key, tls.crt and tls.key to %s. They expire at %s.\n", directory,
           clock_format(now + lifetime_s).text);
    return EXIT_CLEAN;
}

const struct command certs_command = {
    .name = "certs",
    .summary = "Write a CA and a server certificate for the webhook.",
    .flags = flags,
    .run = run,
};
