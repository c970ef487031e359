/* The input is a scene whose Setup has `records`: what a controller has stored, by key. Each object
 * is judged in their light twice, as the controller would, and once more as deleted. */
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

static void inspect(struct file_walk *walk, const struct lookup_key *key, const json_object *object,
                    time_t now)
{
    struct state *state = walk->context;
    AUTO_FREE char *name = lookup_key_print(key);
    AUTO_RECORD struct record record = record_parse(walk->config, state_get(state, name));
    struct stored_links stored = {state, {file_owners_get, &walk->owners}};
    struct lookup lookup = {stored_links_get, &stored};
    AUTO_JUDGEMENT struct judgement judgement = {
        .subject = {.config = walk->config,
                    .lookup = &lookup,
                    .nodes = {file_owners_nodes, &walk->owners, .is_offline = true},
                    .now = now,
                    .watched_since = START_S,
                    .secret_key = "key"}};
    AUTO(table_done) struct table changed = {0};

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
    stored_links_add(state, &judgement.subject, &changed);
    store(walk->config, &record, state, name);
}

static void judge(struct file_walk *walk, const struct subject *subject, json_object *object,
                  const struct source *source)
{
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key key = lookup_key_of(object, &api);

    (void)source;
    key.namespace = subject->namespace;
    inspect(walk, &key, object, START_S);
    inspect(walk, &key, object, START_S + 600);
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
