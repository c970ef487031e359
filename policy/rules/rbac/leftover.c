#include "policy/rules/rbac/leftover.h"

#include <string.h>

#include "policy/owner.h"
#include "policy/rules/rbac/managed.h"

#define ACCOUNT_PREFIX "system:serviceaccount:"

/* A terminating object counts as absent, and one that does not exist as `if_missing`. */
static enum lookup_status find_living(const struct subject *subject, const struct object_key *key,
                                      enum lookup_status if_missing, struct error *why)
{
    AUTO_JSON json_object *object = NULL;
    struct error cause;
    enum lookup_status status =
        lookup_get(subject->lookup, &(struct object_query){.key = *key}, &object, &cause);

    if (status == LOOKUP_UNKNOWN) {
        error_write(why, "%s %s is unknown (%s)", key->kind, key->name, cause.message);
    }
    return status == LOOKUP_ABSENT         ? if_missing
           : object_is_terminating(object) ? LOOKUP_ABSENT
                                           : status;
}

/* Of these and of its writers, all must be gone, and there must be one. */
static enum lookup_status find_owners(const struct subject *subject, const json_object *object,
                                      struct error *why)
{
    enum lookup_status result = LOOKUP_FOUND;

    DOC_EACH_ITEM (reference, object_owners(object)) {
        AUTO_OWNER struct owner owner = {.state = OWNER_NAMED, .reference = reference.value};

        if (owner_is_custom(subject->config, reference.value)) {
            owner_read(subject, &owner);
        }
        if (owner.state == OWNER_FOUND) {
            return LOOKUP_FOUND;
        }
        if (owner.state == OWNER_UNKNOWN) {
            error_write(why, "%s", owner.why);
            result = LOOKUP_UNKNOWN;
        } else if (owner.state == OWNER_GONE && result != LOOKUP_UNKNOWN) {
            result = LOOKUP_ABSENT;
        }
    }
    return result;
}

/* OLM names its owner in labels, since an ownerReference cannot cross namespaces. */
static enum lookup_status find_olm_owner(const struct subject *subject, const json_object *object,
                                         struct error *why)
{
    struct object_key key = {
        .group = OLM_GROUP,
        .kind = object_label(object, "olm.owner.kind"),
        .namespace = object_label(object, "olm.owner.namespace"),
        .name = object_label(object, "olm.owner"),
    };

    if (text_is_empty(key.kind) || text_is_empty(key.namespace) || text_is_empty(key.name)) {
        return LOOKUP_FOUND;
    }
    return find_living(subject, &key, LOOKUP_ABSENT, why);
}

/* A writer that is not one ServiceAccount by name can never be shown to be gone. */
static enum lookup_status find_writer(const struct subject *subject, const char *pattern,
                                      struct error *why)
{
    if (!text_starts_with(pattern, ACCOUNT_PREFIX)) {
        return LOOKUP_FOUND;
    }
    AUTO_FREE char *namespace = text_copy(pattern + strlen(ACCOUNT_PREFIX));
    char *colon = strchr(namespace, ':');
    if (colon == NULL || strchr(colon, '*') != NULL) {
        return LOOKUP_FOUND;
    }
    *colon = '\0';
    struct object_key key = {
        .group = "",
        .version = "v1",
        .kind = "ServiceAccount",
        .namespace = strchr(namespace, '*') != NULL ? LOOKUP_ANY_NAMESPACE : namespace,
        .name = colon + 1,
    };
    return find_living(subject, &key, LOOKUP_ABSENT, why);
}

static enum lookup_status find_writers(const struct subject *subject, const json_object *object,
                                       struct error *why)
{
    const struct profile *profile = managed_profile(subject->config, object);
    enum lookup_status result = LOOKUP_FOUND;

    for (size_t i = 0; profile != NULL && i < profile->writers.count; i++) {
        if (profile->writers.patterns[i][0] == '!') {
            continue;
        }
        enum lookup_status status = find_writer(subject, profile->writers.patterns[i], why);
        if (status == LOOKUP_FOUND) {
            return LOOKUP_FOUND;
        }
        result = result == LOOKUP_UNKNOWN ? result : status;
    }
    return result;
}

/* An operator whose CRD is gone has been uninstalled. */
static enum lookup_status find_kind(const struct subject *subject, const json_object *object,
                                    struct error *why)
{
    const struct profile *profile = managed_profile(subject->config, object);
    AUTO_JSON json_object *owners = NULL;
    struct error ignored;

    (void)why;
    if (profile == NULL || profile->owner_group == NULL || subject->writer == NULL ||
        subject->object != NULL) {
        return LOOKUP_FOUND;
    }
    struct list_query query = {{profile->owner_group, .kind = profile->owner_kind}, .most = 1};
    return lookup_list(subject->lookup, &query, &owners, &ignored) == LOOKUP_ABSENT ? LOOKUP_ABSENT
                                                                                    : LOOKUP_FOUND;
}

static enum lookup_status find_namespace(const struct subject *subject, const json_object *object,
                                         struct error *why)
{
    struct object_key key = {
        .group = "", .version = "v1", .kind = "Namespace", .name = subject->namespace};

    (void)object;
    /* Only a namespace that is seen to be terminating excuses the deletion. */
    return key.name != NULL ? find_living(subject, &key, LOOKUP_FOUND, why) : LOOKUP_FOUND;
}

enum lookup_status leftover_find_manager(const struct subject *subject, const json_object *object,
                                         struct error *why)
{
    static enum lookup_status (*const finders[])(const struct subject *, const json_object *,
                                                 struct error *) = {
        find_owners, find_olm_owner, find_writers, find_kind, find_namespace};
    enum lookup_status result = LOOKUP_FOUND;

    for (size_t i = 0; i < ARRAY_LEN(finders) && result != LOOKUP_ABSENT; i++) {
        enum lookup_status status = finders[i](subject, object, why);

        result = status != LOOKUP_FOUND ? status : result;
    }
    return result;
}
