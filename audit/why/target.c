#include "audit/why/target.h"

#include <ctype.h>
#include <strings.h>

#include "base/clock.h"
#include "kube/live.h"

static const struct {
    const char *group;
    const char *kind;
    const char *short_name;
} built_in[] = {
    {"", "Node", "no"},
    {"", "Pod", "po"},
    {"", "Service", "svc"},
    {"", "ConfigMap", "cm"},
    {"apps", "DaemonSet", "ds"},
    {"apps", "Deployment", "deploy"},
    {"apps", "StatefulSet", "sts"},
    {"batch", "CronJob", "cj"},
    {"policy", "PodDisruptionBudget", "pdb"},
    {"networking.k8s.io", "Ingress", "ing"},
};

static const struct shape naming[] = {
    {"apiVersion", NULL}, {"kind", NULL}, {"spec", SHAPE({"group", NULL}, {"names", NULL})}, {0}};

/* A kind as it was written: in the singular or the plural, or short, and then perhaps with a dot
 * and its group or the start of that. */
struct spelling {
    const char *name;
    const char *group;  /* or "" */
    json_object *kinds; /* those that it fits: from the key of each to its group */
};

static bool is_number_of(const char *name, const char *kind)
{
    size_t stem = strlen(kind) - text_ends_with(kind, "y");

    return strncasecmp(name, kind, stem) == 0 &&
           text_matches_any(kind[stem] == 'y' ? DOC_PATH("y", "ys", "ies")
                                              : DOC_PATH("", "s", "es"),
                            name + stem);
}

static void offer(const struct spelling *spelling, const char *group, const char *kind,
                  bool has_that_name)
{
    if ((has_that_name || is_number_of(spelling->name, text_or(kind, ""))) &&
        text_starts_with(group, spelling->group)) {
        AUTO_FREE char *key = key_print(&(struct object_key){group, .kind = kind});

        doc_set_string(spelling->kinds, key, text_or(group, ""));
    }
}

static void offer_crd(const struct spelling *spelling, const json_object *crd)
{
    const json_object *names = doc_at(crd, "spec", "names");

    offer(spelling, doc_string_at(crd, "spec", "group"), doc_string_at(names, "kind"),
          doc_has_string(doc_at(names, "shortNames"), spelling->name) ||
              text_equal(doc_string_at(names, "plural"), spelling->name));
}

static void offer_of_files(const struct spelling *spelling, const struct packed_list *objects)
{
    for (size_t i = 0; i < objects->count; i++) {
        AUTO_JSON json_object *object = packed_part_new(objects->items[i], naming);
        struct api_version api;
        struct object_key key = key_of_object(object, &api);

        if (text_equal(key.kind, CRD_KIND)) {
            offer_crd(spelling, object);
        } else if (object_is_custom(object)) {
            offer(spelling, key.group, key.kind, false);
        }
    }
}

/* Short names are in the CRDs, which are large, and so are read only if nothing else fits. */
static bool offer_of_cluster(const struct spelling *spelling, const struct cluster_audit *audit,
                             struct error *err)
{
    struct live live = {audit->client, .deadline_ms = clock_now_ms() + audit->timeout_ms};
    AUTO_JSON json_object *served = NULL;
    AUTO_JSON json_object *crds = NULL;

    if (kube_custom_kinds(audit->client, live.deadline_ms, &served, err) != KUBE_OK) {
        return false;
    }
    DOC_EACH_MEMBER (each, served) {
        AUTO_FREE char *parts = text_copy(each.key);
        struct object_key key = key_split(parts);

        offer(spelling, key.group, key.kind, false);
    }
    if (doc_is_empty(spelling->kinds)) {
        live_list(&live, &(struct list_query){{CRD_GROUP, "v1", .kind = CRD_KIND}, .shape = naming},
                  &crds, err);
    }
    DOC_EACH_ITEM (crd, crds) {
        offer_crd(spelling, crd.value);
    }
    return true;
}

/* Gives the printed key of the one kind that fits. */
static bool find_kind(const struct inquiry *inquiry, const char *written, char **out,
                      struct error *err)
{
    AUTO_FREE char *parts = text_copy(written);
    AUTO_JSON json_object *fitting = doc_object_new();
    char *group = parts;
    const char *name = strsep(&group, ".");
    const char *first_group = NULL;

    /* A version may come first, as in deployments.v1.apps. */
    if (text_starts_with(group, "v") && isdigit((unsigned char)group[1])) {
        strsep(&group, ".");
    }
    struct spelling spelling = {name, text_or(group, ""), fitting};
    ARRAY_EACH (known, built_in, ARRAY_LEN(built_in)) {
        offer(&spelling, known->group, known->kind, text_equal(name, known->short_name));
    }
    if (doc_is_empty(fitting) && inquiry->audit->client == NULL) {
        offer_of_files(&spelling, inquiry->objects);
    } else if (doc_is_empty(fitting) && !offer_of_cluster(&spelling, inquiry->audit, err)) {
        return false;
    }
    DOC_EACH_MEMBER (kind, fitting) {
        if (first_group != NULL) {
            return error_set(err,
                             "\"%s\" is a kind of both %s and %s; add one of those after a dot",
                             written, first_group, doc_string(kind.value));
        }
        first_group = doc_string(kind.value);
        *out = text_copy(kind.key);
    }
    return first_group != NULL ||
           error_set(err, "\"%s\" is no kind of owner, workload, pod or node that is known here",
                     written);
}

bool target_find(struct inquiry *inquiry, const char *operand, const char *namespace,
                 json_object **out, struct error *err)
{
    const struct cluster_audit *audit = inquiry->audit;
    const char *slash = strchr(operand, '/');
    AUTO_FREE char *written = text_format("%.*s", (int)strcspn(operand, "/"), operand);
    AUTO_FREE char *parts = NULL;

    if (slash == NULL || slash == operand || slash[1] == '\0') {
        return error_set(err, "\"%s\" is not KIND/NAME, such as ds/agent", operand);
    }
    if (!find_kind(inquiry, written, &parts, err)) {
        return false;
    }
    struct object_key key = key_split(parts);
    key.namespace = namespace;
    key.name = slash + 1;
    if (audit->client != NULL) {
        bool is_node = key_is_of(&key, "", "Node");

        key.version = text_is_empty(key.group) ? "v1" : NULL;
        return kube_get(audit->client, &key, NULL, clock_now_ms() + audit->timeout_ms, out, err) ==
                   KUBE_OK ||
               error_wrap(err, "cannot read %s%s%s", operand, is_node ? "" : " in namespace ",
                          is_node ? "" : namespace);
    }
    AUTO_JSON json_object *found = inquiry_find_new(
        inquiry, (struct object_key){key.group, .kind = key.kind}, "/metadata/name", key.name);
    DOC_EACH_ITEM (each, found) {
        const char *own = object_namespace(each.value);

        if (namespace == NULL && *out != NULL && !text_equal(own, object_namespace(*out))) {
            return error_set(err, "several namespaces have a %s; choose one with -n", operand);
        }
        if (namespace == NULL || own == NULL || text_equal(own, namespace)) {
            json_object_put(*out);
            *out = doc_share(each.value);
        }
    }
    return *out != NULL ||
           error_set(err, "the files have no %s%s%s", operand,
                     namespace != NULL ? " in namespace " : "", text_or(namespace, ""));
}
