#include "certs/issue.h"

#include "certs/pem.h"
#include "tests/unit/pki.h"
#include "tests/unit/unit.h"

static const time_t now = 2000000000;
static struct error err;

UNIT_TEST(a_leaf_is_backdated_and_never_outlives_its_ca)
{
    AUTO_PKI struct pki pki = pki_new(now, 100, 500);
    AUTO_CERTIFICATES struct pem_certificates leaf = {0};

    assert_true(pem_read_certificates(pki.leaf.certificate.data, &leaf, &err));
    assert_int_equal(gnutls_x509_crt_get_activation_time(leaf.items[0]), now - ISSUE_BACKDATE_S);
    assert_int_equal(gnutls_x509_crt_get_expiration_time(leaf.items[0]), now + 100);
    assert_int_equal(gnutls_x509_crt_get_ca_status(leaf.items[0], NULL), 0);
}

UNIT_TEST(hosts_are_dns_names_or_addresses)
{
    AUTO_JSON json_object *good = unit_doc_new("[a, A-1.b.svc, '*.a.b', 1a.b2, 127.0.0.1, '::1']");
    AUTO_JSON json_object *bad =
        unit_doc_new("['', a..b, a., .a, -a, a-, a_b, 'a b', 'a,b', 'a:443', 'https://a', '*', "
                     "'a.*', '[::1]', 127.0.0.256, '1.2.3', \xc3\xa9]");

    assert_true(issue_check_hosts(good, &err));
    assert_false(issue_check_hosts(NULL, &err));
    DOC_EACH_ITEM (host, bad) {
        AUTO_JSON json_object *one = doc_array_new();

        doc_append(one, doc_share(host.value));
        assert_false(issue_check_hosts(one, &err));
        unit_assert_contains(err.message, "is not a DNS name or an IP address");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leaf_is_backdated_and_never_outlives_its_ca),
        cmocka_unit_test(hosts_are_dns_names_or_addresses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
