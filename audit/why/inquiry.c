#include "audit/why/inquiry.h"

#include "base/json/pointer.h"
#include "policy/fields.h"
#include "policy/impact.h"
#include "policy/links/lineage.h"
#include "policy/ties.h"

void inquiry_start(struct inquiry *inquiry, const json_object *object)
{
    struct api_version api;
    struct object_key collection = key_of_object(object, &api);
    const struct cluster_audit *audit = inquiry->audit;

    if (audit->client == NULL) {
        inquiry->files = file_owners_of(audit->config, inquiry->objects);
        inquiry->lookup = file_owners_lookup(&inquiry->files);
        return;
    }
    inquiry->listings =
        (struct listings){audit->config,     audit->client,         collection.namespace,
                          audit->timeout_ms, .state = audit->state, .is_narrow = true};
    listings_init(&inquiry->listings);
    inquiry->lookup = (struct lookup){&listings_source, .context = &inquiry->listings};
    if (object_is_custom(object)) {
        collection.name = NULL;
        listings_add(&inquiry->listings, &collection);
    }
}

void inquiry_done(struct inquiry *inquiry)
{
    lookup_done(&inquiry->lookup);
    explanation_done(&inquiry->explanation);
    file_owners_done(&inquiry->files);
    listings_done(&inquiry->listings);
    *inquiry = (struct inquiry){inquiry->audit, .objects = inquiry->objects};
}

static json_object *find_in_files_new(const struct inquiry *inquiry, struct object_key collection,
                                      const char *pointer, const char *value)
{
    AUTO_FREE char *prefix = key_prefix_new(&collection);
    json_object *found = doc_array_new();

    for (size_t i = 0; i < inquiry->objects->count; i++) {
        const char *text = inquiry->objects->items[i]->text;
        AUTO_JSON json_object *object =
            strstr(text, text_or(value, collection.kind)) != NULL ? skim_tree_new(text) : NULL;
        AUTO_FREE char *key = object != NULL ? key_print_of(object) : NULL;

        if (text_starts_with(key, prefix) &&
            (pointer == NULL || text_equal(doc_string(pointer_get(object, pointer)), value))) {
            doc_append(found, STEAL(object));
        }
    }
    return found;
}

json_object *inquiry_find_new(struct inquiry *inquiry, struct object_key collection,
                              const char *pointer, const char *value)
{
    if (inquiry->audit->client == NULL) {
        return find_in_files_new(inquiry, collection, pointer, value);
    }
    const struct kind *kind = kind_find(collection.group, collection.kind);
    AUTO_TEXT struct text selector = {0};
    json_object *found = NULL;
    struct error why;

    for (const char *at = pointer != NULL ? pointer + 1 : ""; *at != '\0'; at++) {
        text_printf(&selector, "%c%s", *at == '/' ? '.' : *at, at[1] == '\0' ? "=" : "");
    }
    for (const char *at = text_or(value, ""); *at != '\0'; at++) {
        text_printf(&selector, "%s%c", strchr(",=\\", *at) != NULL ? "\\" : "", *at);
    }
    struct list_query query = {
        collection, .field_selector = selector.data,
        /* In etcd, a search of all namespaces would decode every object. */
        .age = kind != NULL && collection.namespace == NULL ? AGE_RECENT : AGE_CURRENT,
        .shape = kind != NULL ? fields_of_audit(inquiry->audit->config->fields, kind) : NULL};
    if (lookup_list(&inquiry->lookup, &query, &found, &why) == LOOKUP_UNKNOWN) {
        steps_note_unchecked(&inquiry->explanation, "%ss, since %s", collection.kind, why.message);
    }
    return found;
}

void inquiry_judge(struct inquiry *inquiry, const json_object *object, struct judgement *out)
{
    const struct cluster_audit *audit = inquiry->audit;
    struct api_version api;
    struct object_key key = key_of_object(object, &api);
    AUTO_FREE char *name = key_print(&key);
    AUTO_RECORD struct record record =
        record_parse(audit->config, audit->state != NULL ? state_get(audit->state, name) : NULL);

    out->subject = (struct subject){.config = audit->config,
                                    .lookup = &inquiry->lookup,
                                    .now = time(NULL),
                                    .secret_key = audit->secret_key};
    judgement_make(out, &key, object, &record, false);
    impact_weigh(&out->subject, &out->findings, ALL_RULES);
}

json_object *inquiry_owner_new(struct inquiry *inquiry, const json_object *object)
{
    const struct kind *kind = kind_of_child(object);
    AUTO_JSON json_object *guess = ties_guess_new(&inquiry->lookup, object);
    struct subject subject = {inquiry->audit->config,
                              kind != NULL && kind_is(kind, KIND_WORKLOAD) ? kind : &owner_kind,
                              object_namespace(object),
                              object,
                              .lookup = &inquiry->lookup,
                              .guessed_owner = guess};
    AUTO_OWNER struct owner direct = owner_identify(&subject);

    owner_read(&subject, &direct);
    if (direct.why != NULL) {
        steps_note_unchecked(&inquiry->explanation, "its owner, since %s", direct.why);
    }
    return lineage_resource_new(&subject);
}
