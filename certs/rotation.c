#include "certs/rotation.h"

#include <string.h>

#include "certs/issue.h"
#include "certs/pem.h"

enum {
    MOST_PREVIOUS = 16
};

/* The state, parsed. A certificate without its key counts as absent. */
struct view {
    const struct rotation_policy *policy;
    const struct rotation_state *state;
    time_t now;
    struct pem_certificates ca;
    struct pem_certificates previous;
    struct pem_certificates leaf;
};

void rotation_plan_done(struct rotation_plan *plan)
{
    text_done(&plan->trusted);
}

static void view_done(struct view *view)
{
    pem_certificates_done(&view->ca);
    pem_certificates_done(&view->previous);
    pem_certificates_done(&view->leaf);
}

/* None if the text is damaged. */
static struct pem_certificates read_all(const char *pem)
{
    struct pem_certificates found = {0};
    struct error ignored;

    (void)pem_read_certificates(pem, &found, &ignored);
    return found;
}

static struct pem_certificates read_pair(const char *pem, const char *key_pem)
{
    struct pem_pair pair = {0};

    (void)pem_read_pair(pem, "", key_pem, "", &pair, &(struct error){0});
    gnutls_x509_privkey_deinit(pair.key);
    return pair.chain;
}

static bool is_valid(gnutls_x509_crt_t certificate, time_t now)
{
    return gnutls_x509_crt_get_activation_time(certificate) <= now &&
           now < gnutls_x509_crt_get_expiration_time(certificate);
}

/* After two thirds of its life, or of the configured one if that has since been shortened. */
static bool is_due(gnutls_x509_crt_t certificate, int64_t lifetime_s, time_t now)
{
    time_t issued = gnutls_x509_crt_get_activation_time(certificate) + ISSUE_BACKDATE_S;
    int64_t own_s = gnutls_x509_crt_get_expiration_time(certificate) - issued;

    return 3 * (now - issued) >= 2 * (own_s < lifetime_s ? own_s : lifetime_s);
}

static bool is_signed_by(const struct pem_certificates *chain, const struct pem_certificates *cas)
{
    unsigned problems = 0;

    return chain->count > 0 && cas->count > 0 &&
           gnutls_x509_crt_list_verify(chain->items, (unsigned)chain->count, cas->items,
                                       (unsigned)cas->count, NULL, 0,
                                       GNUTLS_VERIFY_DISABLE_TIME_CHECKS, &problems) == 0 &&
           problems == 0;
}

static bool names_exactly(gnutls_x509_crt_t leaf, const json_object *hosts)
{
    char name[256];
    size_t size = sizeof name;

    DOC_EACH_ITEM (item, hosts) {
        if (!gnutls_x509_crt_check_hostname2(leaf, doc_string(item.value),
                                             GNUTLS_VERIFY_DO_NOT_ALLOW_WILDCARDS)) {
            return false;
        }
    }
    return gnutls_x509_crt_get_subject_alt_name(leaf, (unsigned)doc_count(hosts), name, &size,
                                                NULL) == GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE;
}

static void append_once(struct text *bundle, gnutls_x509_crt_t certificate, size_t *count)
{
    AUTO_TEXT struct text pem = {0};

    pem_append_certificate(&pem, certificate);
    if (*count < MOST_PREVIOUS && strstr(text_string(bundle), pem.data) == NULL) {
        text_append(bundle, pem.data);
        (*count)++;
    }
}

static void gather_from(const char *pem, time_t now, struct text *out, size_t *count)
{
    AUTO_CERTIFICATES struct pem_certificates found = read_all(pem);

    for (size_t i = 0; i < found.count; i++) {
        if (is_valid(found.items[i], now)) {
            append_once(out, found.items[i], count);
        }
    }
}

/* Every CA whose leaf a server may still present, the likeliest first. */
static void gather(const struct view *view, struct text *out)
{
    const struct rotation_state *state = view->state;
    size_t count = 0;

    gather_from(state->leaf_issuer, view->now, out, &count);
    gather_from(state->ca, view->now, out, &count);
    gather_from(state->previous, view->now, out, &count);
    DOC_EACH_ITEM (item, state->bundles) {
        gather_from(doc_string(item.value), view->now, out, &count);
    }
    gather_from(state->last_bundle, view->now, out, &count);
}

static const char *why_replace_ca(const struct view *view)
{
    if (view->ca.count == 0 || gnutls_x509_crt_get_ca_status(view->ca.items[0], NULL) <= 0) {
        return text_is_empty(view->state->ca) ? "there is no CA" : "the CA is damaged";
    }
    if (!is_valid(view->ca.items[0], view->now)) {
        return "the CA has expired, or is not valid yet";
    }
    bool due = is_due(view->ca.items[0], view->policy->ca_lifetime_s, view->now);
    return due && view->previous.count == 0 ? "the CA is due" : NULL;
}

/* Whether publishing what is stored would cut off servers that work, as after a restore. */
static bool has_lost_trust(const struct view *view)
{
    AUTO_TEXT struct text gathered = {0};

    if (view->previous.count == 0 && !text_is_empty(view->state->previous)) {
        return true;
    }
    if (view->leaf.count == 0 || !is_valid(view->leaf.items[0], view->now) ||
        is_signed_by(&view->leaf, &view->ca) || is_signed_by(&view->leaf, &view->previous)) {
        return false;
    }
    gather(view, &gathered);
    AUTO_CERTIFICATES struct pem_certificates known = read_all(gathered.data);
    return is_signed_by(&view->leaf, &known);
}

static bool is_published(const struct view *view, struct text *bundle)
{
    size_t count = 0;

    pem_append_certificate(bundle, view->ca.items[0]);
    for (size_t i = 0; i < view->previous.count; i++) {
        append_once(bundle, view->previous.items[i], &count);
    }
    DOC_EACH_ITEM (item, view->state->bundles) {
        if (!text_equal(doc_string(item.value), bundle->data)) {
            return false;
        }
    }
    return true;
}

static enum rotation_step decide_leaf(const struct view *view, const char **reason)
{
    bool rotating = view->previous.count > 0;
    /* Servers hold a leaf that works, so they get none that an API server may not trust yet. */
    enum rotation_step once_trusted =
        rotating && !view->state->settled ? ROTATION_WAIT : ROTATION_REISSUE;

    if (view->leaf.count == 0) {
        *reason = text_is_empty(view->state->leaf) ? "there is no serving certificate"
                                                   : "the serving certificate is damaged";
        return once_trusted;
    }
    if (!is_valid(view->leaf.items[0], view->now)) {
        *reason = "the serving certificate has expired, or is not valid yet";
        return ROTATION_REISSUE;
    }
    if (!is_signed_by(&view->leaf, &view->ca)) {
        *reason = "the serving certificate is from another CA";
        return is_signed_by(&view->leaf, &view->previous) ? once_trusted : ROTATION_REISSUE;
    }
    if (!names_exactly(view->leaf.items[0], view->policy->hosts)) {
        *reason = "the hosts have changed";
        return ROTATION_REISSUE;
    }
    if (is_due(view->leaf.items[0], view->policy->leaf_lifetime_s, view->now)) {
        *reason = "the serving certificate is due";
        return ROTATION_REISSUE;
    }
    *reason =
        rotating ? "servers have been given a certificate from the new CA" : "all is in order";
    return !rotating ? ROTATION_DONE : view->state->settled ? ROTATION_DROP : ROTATION_WAIT;
}

struct rotation_plan rotation_next(const struct rotation_policy *policy,
                                   const struct rotation_state *state, time_t now)
{
    AUTO(view_done)
    struct view view = {
        .policy = policy,
        .state = state,
        .now = now,
        .ca = read_pair(state->ca, state->ca_key),
        .previous = read_all(state->previous),
        .leaf = read_pair(state->leaf, state->leaf_key),
    };
    struct rotation_plan plan = {
        .reason = why_replace_ca(&view),
        .ca_expiry = pem_expiry(&view.ca),
        .leaf_expiry = pem_expiry(&view.leaf),
    };

    if (plan.reason != NULL) {
        plan.step = ROTATION_NEW_CA;
        gather(&view, &plan.trusted);
    } else if (has_lost_trust(&view)) {
        plan.step = ROTATION_RETAIN;
        plan.reason = "servers may present a certificate from a CA that is not on record";
        gather(&view, &plan.trusted);
    } else if (!is_published(&view, &plan.trusted)) {
        plan.step = ROTATION_PUBLISH;
        plan.reason = "a caBundle differs from the trusted CAs";
    } else {
        plan.step = decide_leaf(&view, &plan.reason);
    }
    return plan;
}
