#include "controller/node_readers.h"

#include <stdlib.h>

#include "base/digest.h"

enum {
    SETTLE_MS = 200,
    PAUSE_MS = 2000, /* between two rounds */
    SPACING_MS = 25,
};

void node_readers_done(struct node_readers *rounds)
{
    table_done(&rounds->selections);
}

void node_readers_note_change(struct node_readers *rounds, int64_t now_ms)
{
    int64_t rested_ms = rounds->round_ms + PAUSE_MS;

    if (!rounds->is_due) {
        rounds->is_due = true;
        rounds->round_ms = rested_ms > now_ms + SETTLE_MS ? rested_ms : now_ms + SETTLE_MS;
    }
}

int64_t node_readers_next_ms(const struct node_readers *rounds)
{
    return rounds->is_due ? rounds->round_ms : INT64_MAX;
}

/* Another if the pod selects other classes of nodes. */
static char *key_new(const struct needs *needs, const struct node_selection *selection)
{
    AUTO_TEXT struct text all = {0};

    needs_append_selection(needs, &all);
    text_printf(&all, "%d %u", selection->locked != NULL, selection->cluster);
    for (size_t i = 0; i < selection->count; i++) {
        text_append(&all, selection->groups[i].is_barred ? "\n\n!" : "\n\n");
        text_append(&all, selection->groups[i].class->id);
    }
    return text_format(OWN_GROUP "/NodeSelection//%s", digest_of(all.data).hex);
}

const char *node_readers_note(struct node_readers *rounds, const struct needs *needs,
                              const struct node_selection *selection)
{
    AUTO_FREE char *key = key_new(needs, selection);

    if (!table_has(&rounds->selections, key)) {
        AUTO_JSON json_object *selecting = doc_object_new();

        for (const char *const *field = DOC_PATH("nodeName", "nodeSelector", "affinity");
             *field != NULL; field++) {
            doc_set(selecting, *field, doc_share(doc_at(needs->spec, *field)));
        }
        doc_set(selecting, "imposed", doc_share(needs->imposed));
        rounds->selections.free_value = free;
        table_put(&rounds->selections, key, text_copy(doc_print(selecting)));
    }
    return table_key(&rounds->selections, key);
}

void node_readers_wake(struct node_readers *rounds, const struct readers *readers,
                       struct nodes *nodes, int64_t now_ms, struct queue *queue)
{
    rounds->is_due = false;
    rounds->round_ms = now_ms;
    TABLE_EACH (row, &rounds->selections) {
        AUTO_JSON json_object *selecting = skim_tree_new(row.value);
        struct needs needs = {selecting, .imposed = doc_at(selecting, "imposed")};
        AUTO_NODE_SELECTION struct node_selection selection = nodes_select(nodes, &needs);
        AUTO_FREE char *key = key_new(&needs, &selection);

        if (!text_equal(key, row.key)) {
            readers_wake(readers, row.key, queue, now_ms, 0);
            table_remove(&rounds->selections, row.key);
        }
    }
    /* Most only weigh a finding again, by a list of pods. At once, they would hold up all else. */
    readers_wake(readers, STORE_NODES_KEY, queue, now_ms, SPACING_MS);
}
