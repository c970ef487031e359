#include "controller/node_readers.h"

#include "base/digest.h"
#include "base/json/build.h"

/* A digest of the classes follows, then a slash and the pod's fields that select. */
#define KEY_PREFIX OWN_GROUP "/NodeSelection/"

enum {
    SETTLE_MS = 200,
    PAUSE_MS = 2000, /* between two rounds */
};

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

static struct digest digest_of_classes(const struct node_selection *selection)
{
    AUTO_TEXT struct text classes = {0};

    node_selection_append_classes(selection, &classes);
    return digest_of(text_string(&classes));
}

char *node_readers_key_new(const json_object *pod_spec, const struct node_selection *selection)
{
    AUTO_JSON json_object *selecting = scheduling_selection_new(pod_spec);

    return text_format(KEY_PREFIX "%s/%s", digest_of_classes(selection).hex, doc_print(selecting));
}

static bool holds(const char *key, struct nodes *nodes)
{
    const char *digest = key + strlen(KEY_PREFIX);
    AUTO_JSON json_object *selecting = build_tree(strchr(digest, '/') + 1);
    AUTO_NODE_SELECTION struct node_selection selection = nodes_select(nodes, selecting);

    return text_starts_with(digest, digest_of_classes(&selection).hex);
}

void node_readers_wake(struct node_readers *rounds, const struct readers *readers,
                       struct nodes *nodes, int64_t now_ms, struct table *woken)
{
    *rounds = (struct node_readers){.round_ms = now_ms};
    TABLE_EACH (row, &readers->by_source) {
        if (text_starts_with(row.key, KEY_PREFIX) && !holds(row.key, nodes)) {
            readers_find(readers, row.key, woken);
        }
    }
    readers_find(readers, STORE_NODES_KEY, woken);
}
