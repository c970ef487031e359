#include "cli/commands.h"
#include "cli/common.h"

static const struct flag flags[] = {FLAG_CONFIG, {0}};

static char *coverage_new(const struct profile *profile)
{
    const struct links *links = &profile->links;
    bool names_links = profile->place_links.count + profile->tentative_links.count > 0 ||
                       (links->count > 0 && !links->items[links->count - 1].is_shorthand);
    const char *const parts[] = {
        profile->node_selector != NULL ? "nodeSelector" : NULL,
        profile->tolerations != NULL ? "tolerations" : NULL,
        profile->catch_all == CATCH_ALL_NEVER ? "no-catch-all" : NULL,
        profile->rbac_names.count + profile->rbac_labels.keys.count > 0 ? "rbac" : NULL,
        profile_maps_fields(profile) ? "fields" : NULL,
        names_links ? "links" : NULL,
        profile->operator_deployments.count > 0 ? "upgrade" : NULL,
    };
    struct text coverage = {0};

    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        if (parts[i] != NULL) {
            text_printf(&coverage, "%s%s", coverage.size > 0 ? "," : "", parts[i]);
        }
    }
    return text_steal(&coverage);
}

static int wider(int width, const char *text)
{
    int size = (int)strlen(text_or(text, ""));

    return size > width ? size : width;
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    int name = wider(0, "NAME");
    int kind = wider(0, "OWNER");
    int group = wider(0, "GROUP");

    if (!common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    ARRAY_EACH (profile, config->profiles, config->profile_count) {
        name = wider(name, profile->name);
        kind = wider(kind, profile->owner_kind);
        group = wider(group, profile->owner_group);
    }
    printf("%-*s  %-*s  %-*s  SOURCE    COVERS\n", name, "NAME", kind, "OWNER", group, "GROUP");
    ARRAY_EACH (profile, config->profiles, config->profile_count) {
        AUTO_FREE char *coverage = coverage_new(profile);
        AUTO_FREE char *row = text_format(
            "%-*s  %-*s  %-*s  %-8s  %s", name, profile->name, kind,
            text_or(profile->owner_kind, "-"), group, text_or(profile->owner_group, "-"),
            profile->built_in ? "built-in" : "config", text_or(coverage, "-"));
        AUTO_FREE char *printable = text_printable_new(row);

        puts(printable);
    }
    return EXIT_CLEAN;
}

const struct command profiles_command = {
    .name = "profiles",
    .summary = "List the operator profiles in force.",
    .flags = flags,
    .run = run,
};
