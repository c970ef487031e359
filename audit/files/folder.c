#include "audit/files/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "audit/files/exclusion.h"
#include "base/path.h"

struct listing {
    const json_object *excluded;
    const struct origin *model;
    struct origins *out;
    struct report *report;
    size_t seen;
    bool has_excluded;
};

/* The folders that are being listed, to which a link may lead back. */
struct trail {
    struct stat status;
    const struct trail *outer;
};

static bool may_hold_manifests(const char *name)
{
    const char *dot = text_or(strrchr(name, '.'), "");

    return strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0 ||
           strcasecmp(dot, ".json") == 0 || text_equal(name, "Kustomization");
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_file(struct listing *listing, const char *path)
{
    AUTO_FREE char *resolved = listing->model->is_related ? path_resolve_new(path) : NULL;

    if (resolved == NULL || !origins_have(listing->out, resolved)) {
        origins_add(listing->out, path, listing->model);
    }
    listing->seen++;
}

static bool leads_back(const struct trail *trail)
{
    for (const struct trail *outer = trail->outer; outer != NULL; outer = outer->outer) {
        if (outer->status.st_dev == trail->status.st_dev &&
            outer->status.st_ino == trail->status.st_ino) {
            return true;
        }
    }
    return false;
}

static void visit(struct listing *listing, const char *path, const struct trail *outer)
{
    struct trail trail = {.outer = outer};
    AUTO_FREE struct dirent **entries = NULL;
    int count = 0;

    /* A link to nothing is an error only where it has a manifest's name, and then once it is read.
     */
    if (stat(path, &trail.status) != 0 && lstat(path, &trail.status) != 0) {
        count = -1;
    } else if (S_ISDIR(trail.status.st_mode) && !leads_back(&trail)) {
        count = scandir(path, &entries, is_visible, alphasort);
    } else if ((S_ISREG(trail.status.st_mode) || S_ISLNK(trail.status.st_mode)) &&
               may_hold_manifests(path_name_at(path))) {
        add_file(listing, path);
    }
    if (count < 0) {
        struct origin origin = {(char *)path, .is_related = listing->model->is_related};

        origin_report_error(&origin, 0, strerror(errno), listing->report);
    }
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *child = path_join(path, entries[i]->d_name);

        free(entries[i]);
        if (exclusion_matches(listing->excluded, listing->model->operand, child)) {
            listing->has_excluded = true;
        } else {
            visit(listing, child, &trail);
        }
    }
}

void folder_list(const struct origin *model, const json_object *excluded, struct origins *out,
                 struct report *report)
{
    const char *path = model->operand;
    struct listing listing = {excluded, model, out, report, .seen = 0};

    visit(&listing, path, NULL);
    if (listing.seen > 0 || model->is_related) {
        return;
    }
    if (listing.has_excluded) {
        report_pass_over(report, PASSED_EXCLUDED, path, 0, NULL);
    } else {
        report_add_error(report, path, 0, "the folder holds no .yaml, .yml or .json file");
    }
}
