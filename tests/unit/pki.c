#include "tests/unit/pki.h"

#include "tests/unit/unit.h"

struct pki pki_new(time_t now, int64_t ca_lifetime_s, int64_t leaf_lifetime_s)
{
    AUTO_JSON json_object *hosts = unit_doc_new("[localhost]");
    struct pki pki = {0};
    struct error err;

    assert_true(issue_ca(now, ca_lifetime_s, &pki.ca, &err));
    assert_true(issue_leaf(pki.ca.certificate.data, pki.ca.key.data, hosts, now, leaf_lifetime_s,
                           &pki.leaf, &err));
    return pki;
}

void pki_done(struct pki *pki)
{
    issued_done(&pki->ca);
    issued_done(&pki->leaf);
}
