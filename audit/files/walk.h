/* Goes through the objects in files, each as a subject that can look the others up. */
#pragma once

#include "audit/files/files.h"
#include "audit/files/owners.h"

/* Set all but the last. */
struct file_walk {
    const struct config *config;
    struct report *report; /* for errors */
    /* Gets each object of a kind that rules judge, and may change it. Of the related ones, it gets
     * those whose verdict reads a named one. */
    void (*judge)(struct file_walk *walk, const struct subject *subject, json_object *object,
                  const struct source *source);
    /* Unless NULL, gets every named object after that. */
    void (*see)(struct file_walk *walk, json_object *object, const struct source *source);
    void *context;
    struct file_owners owners;
};

void file_walk_run(struct file_walk *walk, const struct file_choice *choice);

/* The same for objects that have been read. */
void file_walk_over(struct file_walk *walk, const struct packed_list *objects);
