#include "certs/store_watch.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "kube/informer.h"

/* A watch that dies silently is believed for about this long. */
enum {
    WATCH_SECONDS = 30
};

struct store_watch {
    struct informer *informers[STORE_OBJECTS];
    atomic_bool has_news;
};

static void note_change(void *context, json_object *object, bool deleted)
{
    (void)object, (void)deleted;
    ((struct store_watch *)context)->has_news = true;
}

static void note_state(void *context, enum informer_state state, const char *why)
{
    (void)state, (void)why;
    ((struct store_watch *)context)->has_news = true;
}

struct store_watch *store_watch_start(struct kube_client *client, const struct store_names *names)
{
    static const struct shape version[] = {{"resourceVersion", NULL}, {0}};
    static const struct shape shape[] = {{"metadata", version}, {0}};
    struct store_watch *watch = memory_new(sizeof *watch);

    for (size_t i = 0; i < STORE_OBJECTS; i++) {
        watch->informers[i] = informer_start(&(struct informer_options){
            .client = client,
            .ref = store_ref(&(struct store){.names = names}, i),
            .shape = shape,
            .changes_only = true,
            .changed = note_change,
            .moved = note_state,
            .context = watch,
            .watch_seconds = WATCH_SECONDS,
        });
    }
    return watch;
}

void store_watch_stop(struct store_watch *watch)
{
    for (size_t i = 0; watch != NULL && i < STORE_OBJECTS; i++) {
        informer_stop(watch->informers[i]);
    }
}

void store_watch_free(struct store_watch *watch)
{
    for (size_t i = 0; watch != NULL && i < STORE_OBJECTS; i++) {
        informer_free(watch->informers[i]);
    }
    free(watch);
}

bool store_watch_take_news(struct store_watch *watch)
{
    bool has_news = atomic_exchange(&watch->has_news, false);

    for (size_t i = 0; i < STORE_OBJECTS; i++) {
        has_news |= !informer_is_current(watch->informers[i]);
    }
    return has_news;
}
