/* Goes through the objects in files, each as a subject that can look the others up. */
#pragma once

#include "audit/files/manifests.h"
#include "audit/files/owners.h"

/* Set all but the last. */
struct file_walk {
    const struct config *config;
    struct report *report; /* for errors */
    /* Gets each object of a kind that rules judge, and may change it. */
    void (*judge)(struct file_walk *walk, const struct subject *subject, json_object *object,
                  const struct source *source);
    /* Unless NULL, gets every object after that. */
    void (*see)(struct file_walk *walk, json_object *object, const struct source *source);
    void *context;
    struct file_owners owners;
};

/* `paths` is a list of strings, as files_read takes them. */
void file_walk_run(struct file_walk *walk, const json_object *paths);

/* The same for objects that have been read. */
void file_walk_over(struct file_walk *walk, const struct packed_list *objects);
