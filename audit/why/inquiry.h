/* What one question may read: files, or as little of a cluster as it needs. */
#pragma once

#include "audit/cluster/cluster.h"
#include "audit/cluster/listings.h"
#include "audit/files/files.h"
#include "audit/files/owners.h"
#include "audit/why/steps.h"
#include "state/judgement.h"

/* Set the first, and for files the second. Do not move it. */
struct inquiry {
    const struct cluster_audit *audit; /* with no client for files */
    const struct packed_list *objects;
    struct file_owners files;
    struct listings listings;
    struct lookup lookup;
    struct explanation explanation;
};

/* In a cluster it lists only the namespace of the object that is asked about, if that has one. */
void inquiry_start(struct inquiry *inquiry, const json_object *object);
void inquiry_done(struct inquiry *inquiry);

/* A new list of the objects of a collection that have that string at a pointer, or with a NULL
 * pointer all. The API server must be able to select by that field. NULL if they are unknown, and
 * why is noted. */
json_object *inquiry_find_new(struct inquiry *inquiry, struct object_key collection,
                              const char *pointer, const char *value);

/* Start the judgement from {0}. The object must outlast it. */
void inquiry_judge(struct inquiry *inquiry, const json_object *object, struct judgement *out);

/* The custom resource that a child answers to, or NULL. */
json_object *inquiry_owner_new(struct inquiry *inquiry, const json_object *object);
