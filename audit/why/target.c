#include "audit/why/target.h"

#include <ctype.h>
#include <strings.h>

#include "base/clock.h"
#include "kube/live.h"

static void add_resource(json_object *resources, const char *group, const char *kind,
                         const json_object *names)
{
    AUTO_FREE char *id = text_format("%s/%s", group, kind);
    json_object *resource = doc_ensure_object(resources, id);

    doc_set_string(resource, "group", group);
    doc_set_string(resource, "kind", kind);
    doc_append_all(doc_ensure_array(resource, "names"), names);
}

static void add_built_in(json_object *resources)
{
    static const char *const known[][3] = {{"", "Node", "no"},
                                           {"", "Pod", "po"},
                                           {"", "Service", "svc"},
                                           {"", "ConfigMap", "cm"},
                                           {"apps", "DaemonSet", "ds"},
                                           {"apps", "Deployment", "deploy"},
                                           {"apps", "StatefulSet", "sts"},
                                           {"batch", "CronJob", "cj"},
                                           {"policy", "PodDisruptionBudget", "pdb"},
                                           {"networking.k8s.io", "Ingress", "ing"}};

    for (size_t i = 0; i < ARRAY_LEN(known); i++) {
        AUTO_JSON json_object *names = doc_array_new();

        doc_append(names, doc_string_new(known[i][2]));
        add_resource(resources, known[i][0], known[i][1], names);
    }
}

static const struct shape naming[] = {
    {"apiVersion", NULL},
    {"kind", NULL},
    {"spec", (const struct shape[]){{"group", NULL}, {"names", NULL}, {0}}},
    {0}};

static void add_crd(json_object *resources, const json_object *crd)
{
    const json_object *spelt = doc_at(crd, "spec", "names");
    AUTO_JSON json_object *names = doc_array_new();

    doc_append_all(names, doc_at(spelt, "shortNames"));
    doc_append(names, doc_share(doc_at(spelt, "plural")));
    add_resource(resources, text_or(doc_string_at(crd, "spec", "group"), ""),
                 text_or(doc_string_at(spelt, "kind"), ""), names);
}

static void add_of_files(const struct packed_list *objects, json_object *resources)
{
    for (size_t i = 0; i < objects->count; i++) {
        AUTO_JSON json_object *object = NULL;
        const char *text = objects->items[i]->text;

        skim_parse(text, strlen(text), naming, &object, &(struct error){0});
        if (text_equal(doc_string_at(object, "kind"), CRD_KIND)) {
            add_crd(resources, object);
        } else if (object_is_custom(object)) {
            add_resource(resources, api_version_split(doc_string_at(object, "apiVersion")).group,
                         doc_string_at(object, "kind"), NULL);
        }
    }
}

/* In the singular or the plural, or short, and then perhaps with a dot and its group or the start
 * of that. */
static bool is_spelling_of(const char *written, const json_object *resource)
{
    const char *kind = doc_string_at(resource, "kind");
    const char *group = strchr(written, '.');
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(written, "."), written);
    size_t stem = strlen(kind) - text_ends_with(kind, "y");
    bool is_kind =
        strncasecmp(name, kind, stem) == 0 &&
        text_matches_any(kind[stem] == 'y' ? DOC_PATH("y", "ys", "ies") : DOC_PATH("", "s", "es"),
                         name + stem);

    /* A version may come first, as in deployments.v1.apps. */
    if (text_starts_with(group, ".v") && isdigit((unsigned char)group[2])) {
        group = strchr(group + 1, '.');
    }
    return (is_kind || doc_has_string(doc_at(resource, "names"), name)) &&
           (group == NULL || text_starts_with(doc_string_at(resource, "group"), group + 1));
}

static const json_object *pick(const json_object *resources, const char *written, struct error *err)
{
    const json_object *found = NULL;

    error_write(err, "\"%s\" is no kind of owner, workload, pod or node that is known here",
                written);
    DOC_EACH_MEMBER (each, resources) {
        if (is_spelling_of(written, each.value) && found != NULL) {
            error_write(err, "\"%s\" is a kind of both %s and %s; add one of those after a dot",
                        written, doc_string_at(found, "group"), doc_string_at(each.value, "group"));
            return NULL;
        }
        found = is_spelling_of(written, each.value) ? each.value : found;
    }
    return found;
}

/* Short names are in the CRDs, which are large, and so are read only if nothing else fits. */
static bool add_of_cluster(const struct cluster_audit *audit, const char *written,
                           json_object *resources, struct error *err)
{
    struct live live = {audit->client, .deadline_ms = clock_now_ms() + audit->timeout_ms};
    AUTO_JSON json_object *served = NULL;
    AUTO_JSON json_object *crds = NULL;
    bool is_known = false;

    if (kube_custom_kinds(audit->client, live.deadline_ms, &served, err) != KUBE_OK) {
        return false;
    }
    DOC_EACH_MEMBER (each, served) {
        AUTO_FREE char *parts = text_copy(each.key);
        struct object_key key = key_split(parts);

        add_resource(resources, key.group, text_or(key.kind, ""), NULL);
    }
    DOC_EACH_MEMBER (each, resources) {
        is_known = is_known || is_spelling_of(written, each.value);
    }
    if (!is_known) {
        live_list(&live, &(struct list_query){{CRD_GROUP, "v1", .kind = CRD_KIND}, .shape = naming},
                  &crds, err);
    }
    DOC_EACH_ITEM (crd, crds) {
        add_crd(resources, crd.value);
    }
    return true;
}

bool target_find(struct inquiry *inquiry, const char *operand, const char *namespace,
                 json_object **out, struct error *err)
{
    const struct cluster_audit *audit = inquiry->audit;
    const char *slash = strchr(operand, '/');
    AUTO_FREE char *written = text_format("%.*s", (int)strcspn(operand, "/"), operand);
    AUTO_JSON json_object *built_in = doc_object_new();
    AUTO_JSON json_object *custom = doc_object_new();

    if (slash == NULL || slash == operand || slash[1] == '\0') {
        return error_set(err, "\"%s\" is not KIND/NAME, such as ds/agent", operand);
    }
    add_built_in(built_in);
    const json_object *resource = pick(built_in, written, err);
    if (resource == NULL && audit->client == NULL) {
        add_of_files(inquiry->objects, custom);
    } else if (resource == NULL && !add_of_cluster(audit, written, custom, err)) {
        return false;
    }
    resource = resource != NULL ? resource : pick(custom, written, err);
    if (resource == NULL) {
        return false;
    }
    struct object_key key = {doc_string_at(resource, "group"), NULL,
                             doc_string_at(resource, "kind"), namespace, slash + 1};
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
