/* With the PEM reader. */
#include "certs/keypair.h"

#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "tests/unit/pki.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

static struct error err;

/* With no refresh after the first. */
static bool load(const char *chain, const char *key)
{
    scratch_write("crt", chain);
    scratch_write("key", key);
    return keypair_start(&(struct keypair_source){"crt", "key", .refresh_ms = 3600 * 1000}, &err);
}

UNIT_TEST(a_handshake_owns_its_copy_of_the_chain)
{
    AUTO_PKI struct pki pki = pki_new(1000, 100, 50);
    AUTO_FREE char *all = text_format("note\n%s%s%s", pki.leaf.certificate.data, pki.leaf.key.data,
                                      pki.ca.certificate.data);
    gnutls_pcert_st *chain = NULL;
    gnutls_ocsp_data_st *ocsp = NULL;
    gnutls_privkey_t key = NULL;
    unsigned count = 0;
    unsigned ocsp_count = 0;
    unsigned flags = 0;

    assert_true(load(all, all));
    assert_int_equal(keypair_expiry(), 1050);
    assert_int_equal(keypair_retrieve(NULL, NULL, &chain, &count, &ocsp, &ocsp_count, &key, &flags),
                     0);
    keypair_stop();
    assert_int_equal(count, 2);
    assert_int_equal(gnutls_privkey_verify_params(key), 0);
    gnutls_pcert_deinit(&chain[0]);
    gnutls_pcert_deinit(&chain[1]);
    gnutls_free(chain);
    gnutls_privkey_deinit(key);
    assert_int_equal(keypair_retrieve(NULL, NULL, &chain, &count, &ocsp, &ocsp_count, &key, &flags),
                     -1);
}

UNIT_TEST(a_bad_pair_is_explained_and_leaves_the_old_one)
{
    AUTO_PKI struct pki pki = pki_new(1000, 100, 50);
    const char *certificate = pki.leaf.certificate.data;
    const char *key = pki.leaf.key.data;
    AUTO_FREE char *cut = text_format("\n\n%.200s", certificate);
    AUTO_FREE char *damaged = text_copy(key);

    memset(damaged + 30, '!', 4);
    const char *const cases[][3] = {
        {"", key, "crt: holds no certificate: it is empty"},
        {"hello", key, "crt: holds no certificate: it is not PEM"},
        {key, certificate, "crt: holds no certificate, but a block of type PRIVATE KEY"},
        {cut, key, "crt: line 3: cannot read the CERTIFICATE that starts here: it has no END"},
        {certificate, damaged, "key: line 1: cannot read the PRIVATE KEY"},
        {certificate, "-----BEGIN ENCRYPTED PRIVATE KEY-----\n-----END ", "needs a passphrase"},
        {certificate, pki.ca.key.data, "key and bad crt: the key does not belong"},
    };
    assert_true(load(certificate, key));
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        scratch_write("bad crt", cases[i][0]);
        scratch_write("bad key", cases[i][1]);
        assert_false(
            keypair_start(&(struct keypair_source){"bad crt", .key_path = "bad key"}, &err));
        unit_assert_contains(err.message, cases[i][2]);
        assert_int_equal(keypair_expiry(), 1050);
    }
    keypair_stop();
}

UNIT_TEST(the_source_follows_its_files)
{
    struct keypair_source options = {.chain_path = "crt", .key_path = "key", .refresh_ms = 2};
    int64_t deadline_ms = clock_now_ms() + 20000;

    for (time_t issued = 1000; issued < 1003; issued++) {
        AUTO_PKI struct pki pki = pki_new(issued, 100, 50);

        scratch_write("crt", pki.leaf.certificate.data);
        scratch_write("key", pki.leaf.key.data);
        assert_true(issued > 1000 || keypair_start(&options, &err));
        while (keypair_expiry() != issued + 50) {
            assert_true(clock_now_ms() < deadline_ms);
            poll(NULL, 0, 1);
        }
    }
    keypair_stop();
}

UNIT_TEST(a_secret_needs_a_namespace_a_name_and_a_cluster)
{
    static const char *const cases[][2] = {{"a", "NAMESPACE/NAME"},
                                           {"/a", "NAMESPACE/NAME"},
                                           {"a/b/c", "NAMESPACE/NAME"},
                                           {"a/b", "needs a cluster"}};

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        assert_false(keypair_start(&(struct keypair_source){.secret = cases[i][0]}, &err));
        unit_assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handshake_owns_its_copy_of_the_chain),
        cmocka_unit_test(a_bad_pair_is_explained_and_leaves_the_old_one),
        cmocka_unit_test(the_source_follows_its_files),
        cmocka_unit_test(a_secret_needs_a_namespace_a_name_and_a_cluster),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
