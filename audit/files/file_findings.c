#include "audit/files/file_findings.h"

#include "policy/evaluate.h"
#include "policy/family/family.h"
#include "policy/impact.h"
#include "policy/overrides.h"

enum {
    MOST_TRIED_COPIES = 16
};

/* With nothing kept of earlier lookups, since the catalog may now answer otherwise. */
static void evaluate_afresh(struct file_owners *owners, const struct subject *subject,
                            struct findings *out)
{
    AUTO_LOOKUP struct lookup lookup = file_owners_lookup(owners);
    struct subject fresh = *subject;
    struct overridden overridden;
    AUTO_FAMILY struct family family = {.subject = &fresh};

    fresh.lookup = &lookup;
    fresh.family = subject->family != NULL ? &family : NULL;
    overrides_resolve(&fresh, &overridden);
    rules_evaluate(&fresh, STAGE_AUDIT, out);
}

static void drop_if(struct findings *findings,
                    bool (*drops)(const void *context, const struct finding *), const void *context)
{
    AUTO_FINDINGS struct findings dropped = {0};
    size_t kept = 0;

    for (size_t i = 0; i < findings->count; i++) {
        if (drops(context, &findings->items[i])) {
            dropped.items = memory_grow(dropped.items, dropped.count, sizeof *dropped.items);
            dropped.items[dropped.count++] = findings->items[i];
        } else {
            findings->items[kept++] = findings->items[i];
        }
    }
    findings->count = kept;
}

static bool is_of_rules(const void *rules, const struct finding *finding)
{
    return (*(const rule_set *)rules & RULE_BIT(finding->rule)) != 0;
}

static rule_set mark_undecided(struct file_owners *owners, const struct subject *subject,
                               struct findings *findings)
{
    struct catalog *catalog = &owners->objects;
    size_t choices = catalog->tie != NULL ? catalog->tie->count : 0;
    rule_set rules = 0;
    struct error why;

    for (catalog->choice = 1; catalog->choice < choices && catalog->choice < MOST_TRIED_COPIES;
         catalog->choice++) {
        AUTO_FINDINGS struct findings other = {0};

        evaluate_afresh(owners, subject, &other);
        for (size_t rule = 0; rule < subject->config->rule_count; rule++) {
            if (findings_digest(findings, rule) != findings_digest(&other, rule)) {
                rules |= RULE_BIT(rule);
            }
        }
    }
    catalog->choice = 0;
    if (rules == 0) {
        return 0;
    }
    tie_explain(catalog->tie, &why);
    drop_if(findings, is_of_rules, &rules);
    for (size_t rule = 0; rule < subject->config->rule_count; rule++) {
        if ((rules & RULE_BIT(rule)) != 0) {
            findings_add(findings, subject, FINDING_UNKNOWN, "",
                         "its verdict reads an object that the input has more than once: %s",
                         why.message)
                ->rule = rule;
        }
    }
    return rules;
}

/* With the wanted value, since a field can be wrong in one way without the nodes and in another
 * with them. */
static char *identity_new(const struct finding *finding)
{
    return text_format("%zu %d %s %s", finding->rule, (int)finding->result, finding->path,
                       finding->wanted != NULL ? doc_print(finding->wanted) : "");
}

static bool is_among(const void *identities, const struct finding *finding)
{
    AUTO_FREE char *identity = identity_new(finding);

    return table_has(identities, identity);
}

/* What is found without the named files too is not their doing. */
static void drop_old(struct file_owners *owners, const struct subject *subject,
                     struct findings *findings)
{
    struct catalog *catalog = &owners->objects;
    AUTO_FINDINGS struct findings without = {0};
    AUTO(table_done) struct table old = {0};

    catalog->tie = NULL;
    catalog->hides_named = true;
    catalog->has_hidden_owner = false;
    evaluate_afresh(owners, subject, &without);
    mark_undecided(owners, subject, &without);
    catalog->hides_named = false;
    for (size_t i = 0; i < without.count; i++) {
        AUTO_FREE char *identity = identity_new(&without.items[i]);

        /* An owner's field may be absent because the edit removed it. */
        if (!catalog->has_hidden_owner || without.items[i].basis == BASIS_NONE) {
            table_put(&old, identity, NULL);
        }
    }
    drop_if(findings, is_among, &old);
}

rule_set file_findings_make(struct file_owners *owners, const struct subject *subject,
                            struct findings *out)
{
    rules_evaluate(subject, STAGE_AUDIT, out);
    rule_set undecided = mark_undecided(owners, subject, out);
    if (out->count > 0 && owners->objects.viewer->is_related) {
        drop_old(owners, subject, out);
    }
    impact_weigh(subject, out, ALL_RULES);
    return undecided;
}
