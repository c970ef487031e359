/* The input is a scene whose Setup has `records`: what a controller has stored, by key. Each object
 * is judged in their light twice, as the controller would, twice more if it has a `nextSpec`, and
 * once as deleted. */
#include "state/judgement.h"
#include "state/links.h"
#include "state/rollouts.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scene.h"

/* Soon after the seeds' records were made. */
#define START_S 1798319300

static void store(const struct config *config, struct record *record, struct state *state,
                  const char *name)
{
    fuzz_expect(record_put(config, record, state, name), "the record of %s was not stored", name);
    AUTO_RECORD struct record reread = record_parse(config, record->text);
    AUTO_FREE char *text = record_print(config, &reread);
    fuzz_expect(text_equal(text, record->text), "%s\nreads back as\n%s", record->text, text);
}

/* Its context is the owners of a walk, whose own context is the state. */
static enum lookup_status get_with_links(void *owners, const struct object_query *query,
                                         json_object **out, struct error *why)
{
    const struct file_walk *walk = (void *)((char *)owners - offsetof(struct file_walk, owners));

    return key_is_of(&query->key, OWN_GROUP, LINKS_KIND)
               ? stored_links_get(walk->context, &query->key, out)
               : file_owners_lookup(owners).source->get(owners, query, out, why);
}

static void inspect(struct file_walk *walk, const struct object_key *key, const json_object *object,
                    time_t now)
{
    struct state *state = walk->context;
    AUTO_FREE char *name = key_print(key);
    AUTO_RECORD struct record record = record_parse(walk->config, state_get(state, name));
    AUTO_LOOKUP struct lookup lookup = file_owners_lookup(&walk->owners);
    struct lookup_source with_links = *lookup.source;

    with_links.get = get_with_links;
    lookup.source = &with_links;
    AUTO_JUDGEMENT struct judgement judgement = {.subject = {.config = walk->config,
                                                             .lookup = &lookup,
                                                             .now = now,
                                                             .watched_since = START_S,
                                                             .secret_key = "key"}};

    judgement_make(&judgement, key, object, &record, true);
    if (judgement.forgotten) {
        return;
    }
    AUTO_FREE char *waits_for = rollouts_obstacle_new(walk->config, state, name);
    report_add(walk->report, &judgement.subject, &judgement.findings,
               &(struct source){.kubectl = "kubectl",
                                .history = &record.repair,
                                .waits_for = waits_for,
                                .deleted = judgement.deleted});
    stored_links_add(state, &judgement.subject, NULL);
    store(walk->config, &record, state, name);
}

static void judge(struct file_walk *walk, const struct subject *subject, json_object *object,
                  const struct source *source)
{
    AUTO_FREE char *printed = key_print_of(object);
    struct object_key key = key_split(printed);

    key.namespace = subject->namespace;
    (void)source;
    inspect(walk, &key, object, START_S);
    inspect(walk, &key, object, START_S + 600);
    if (doc_at(object, "nextSpec") != NULL && doc_object_at(object, "metadata") != NULL) {
        doc_set(object, "spec", doc_copy(doc_at(object, "nextSpec")));
        doc_set_int(doc_at(object, "metadata"), "generation", 1000);
        inspect(walk, &key, object, START_S + 700);
        inspect(walk, &key, object, START_S + 1100);
    }
    inspect(walk, &key, NULL, START_S + 1200);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(scene_done) struct scene scene = {0};
    AUTO(state_done) struct state state = {0};

    scene_read(&scene, data, size);
    state_init(&state, NULL, "holdfast-system", "holdfast");
    DOC_EACH_MEMBER (record, doc_at(scene.setup, "records")) {
        /* Loading drops any other. */
        if (doc_object(record.value) != NULL) {
            state_put(&state, record.key, NULL, doc_print(record.value));
        }
    }
    file_walk_over(&(struct file_walk){scene.config, &scene.report, judge, .context = &state},
                   &scene.manifests.objects);
    scene_print_report(&scene);
    return 0;
}
