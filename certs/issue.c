#include "certs/issue.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <string.h>

#include "base/clock.h"
#include "certs/pem.h"

enum {
    LONGEST_NAME = 253,
    LONGEST_LABEL = 63
};

/* A certificate that has yet to be signed, and its key. */
struct draft {
    gnutls_x509_crt_t certificate;
    gnutls_x509_privkey_t key;
    int fault; /* of the first call that failed, which leaves the later ones harmless */
};

void issued_done(struct issued *issued)
{
    text_done(&issued->certificate);
    text_done(&issued->key);
}

/* The bytes of an IP address, and how many there are: 4, 16, or 0 if the host is not one. */
static size_t host_address(const char *host, unsigned char out[16])
{
    return inet_pton(AF_INET, host, out) == 1 ? 4 : inet_pton(AF_INET6, host, out) == 1 ? 16 : 0;
}

static const char *dns_name_problem(const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-";
    const char *label = text_starts_with(name, "*.") ? name + 2 : name;

    if (strlen(name) > LONGEST_NAME) {
        return "it is longer than 253 characters";
    }
    for (;;) {
        size_t size = strspn(label, allowed);

        if (label[size] != '.' && label[size] != '\0') {
            return "use letters, digits, '-' and '.', with no scheme, port or comma";
        }
        if (size == 0 || size > LONGEST_LABEL) {
            return "each part between dots needs 1 to 63 characters";
        }
        if (label[0] == '-' || label[size - 1] == '-') {
            return "a part starts or ends with '-'";
        }
        if (label[size] == '\0') {
            return strspn(label, "0123456789") == size ? "its last part is a number" : NULL;
        }
        label += size + 1;
    }
}

bool issue_check_hosts(const json_object *hosts, struct error *err)
{
    DOC_EACH_ITEM (item, hosts) {
        const char *host = text_or(doc_string(item.value), "");
        unsigned char address[16];
        const char *problem = host_address(host, address) > 0 ? NULL : dns_name_problem(host);

        if (problem != NULL) {
            return error_set(err, "\"%.300s\" is not a DNS name or an IP address: %s", host,
                             problem);
        }
    }
    return doc_count(hosts) > 0 || error_set(err, "a certificate needs at least one host");
}

bool issue_parse_lifetime(const char *flag, const char *text, int64_t *out_s, struct error *err)
{
    int64_t lifetime_ms = 0;

    if (!clock_parse_duration(text, &lifetime_ms, err)) {
        return error_wrap(err, "--%s", flag);
    }
    *out_s = lifetime_ms / 1000;
    return *out_s > 0 || error_set(err, "--%s: a lifetime must be from 1s to 36500d", flag);
}

static void draft_done(struct draft *draft)
{
    gnutls_x509_crt_deinit(draft->certificate);
    gnutls_x509_privkey_deinit(draft->key);
}

static void note(struct draft *draft, int result)
{
    draft->fault = draft->fault < 0 ? draft->fault : result;
}

static void draft_start(struct draft *draft, const char *role, time_t now, time_t expiry)
{
    unsigned curve = GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1);
    unsigned char serial[16] = {0};
    unsigned char id[64] = {0};
    size_t id_size = sizeof id;

    note(draft, gnutls_x509_privkey_init(&draft->key));
    note(draft, gnutls_x509_crt_init(&draft->certificate));
    gnutls_x509_crt_t certificate = memory_check(draft->certificate);
    note(draft, gnutls_x509_privkey_generate(draft->key, GNUTLS_PK_ECDSA, curve, 0));
    note(draft, gnutls_rnd(GNUTLS_RND_NONCE, serial, sizeof serial));
    if (draft->fault < 0) {
        return;
    }
    note(draft, gnutls_x509_privkey_get_key_id(draft->key, 0, id, &id_size));
    /* DER wants a positive number with no leading zero. */
    serial[0] = (unsigned char)((serial[0] & 0x7f) | 0x40);
    AUTO_FREE char *name =
        text_format("holdfast-%s-%02x%02x%02x%02x", role, id[0], id[1], id[2], id[3]);
    note(draft, gnutls_x509_crt_set_version(certificate, 3));
    note(draft, gnutls_x509_crt_set_key(certificate, draft->key));
    note(draft, gnutls_x509_crt_set_activation_time(certificate, now - ISSUE_BACKDATE_S));
    note(draft, gnutls_x509_crt_set_expiration_time(certificate, expiry));
    note(draft, gnutls_x509_crt_set_serial(certificate, serial, sizeof serial));
    note(draft, gnutls_x509_crt_set_subject_key_id(certificate, id, id_size));
    note(draft, gnutls_x509_crt_set_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0, name,
                                              (unsigned)strlen(name)));
}

static bool draft_sign(const struct draft *draft, gnutls_x509_crt_t issuer,
                       gnutls_x509_privkey_t issuer_key, struct issued *out, struct error *err)
{
    AUTO_DATUM gnutls_datum_t key = {0};

    if (!pem_succeeded(draft->fault, err) ||
        !pem_succeeded(
            gnutls_x509_crt_sign2(draft->certificate, issuer, issuer_key, GNUTLS_DIG_SHA256, 0),
            err) ||
        !pem_succeeded(gnutls_x509_privkey_export2_pkcs8(draft->key, GNUTLS_X509_FMT_PEM, NULL,
                                                         GNUTLS_PKCS_PLAIN, &key),
                       err)) {
        return false;
    }
    issued_done(out);
    pem_append_certificate(&out->certificate, draft->certificate);
    text_append_bytes(&out->key, (const char *)key.data, key.size);
    return true;
}

bool issue_ca(time_t now, int64_t lifetime_s, struct issued *out, struct error *err)
{
    AUTO(draft_done) struct draft ca = {0};

    draft_start(&ca, "ca", now, now + lifetime_s);
    note(&ca, gnutls_x509_crt_set_basic_constraints(ca.certificate, 1, 0));
    note(&ca, gnutls_x509_crt_set_key_usage(ca.certificate, GNUTLS_KEY_KEY_CERT_SIGN));
    return draft_sign(&ca, ca.certificate, ca.key, out, err) || error_wrap(err, "issuing a CA");
}

static void make_server(struct draft *leaf, const json_object *hosts, gnutls_x509_crt_t issuer)
{
    unsigned char id[64];
    size_t id_size = sizeof id;

    DOC_EACH_ITEM (item, hosts) {
        const char *host = doc_string(item.value);
        unsigned char address[16];
        size_t size = host_address(host, address);

        note(leaf, gnutls_x509_crt_set_subject_alt_name(
                       leaf->certificate, size > 0 ? GNUTLS_SAN_IPADDRESS : GNUTLS_SAN_DNSNAME,
                       size > 0 ? (const void *)address : host,
                       (unsigned)(size > 0 ? size : strlen(host)), GNUTLS_FSAN_APPEND));
    }
    note(leaf, gnutls_x509_crt_set_basic_constraints(leaf->certificate, 0, -1));
    note(leaf, gnutls_x509_crt_set_key_usage(leaf->certificate, GNUTLS_KEY_DIGITAL_SIGNATURE));
    note(leaf, gnutls_x509_crt_set_key_purpose_oid(leaf->certificate, GNUTLS_KP_TLS_WWW_SERVER, 0));
    if (gnutls_x509_crt_get_subject_key_id(issuer, id, &id_size, NULL) >= 0) {
        note(leaf, gnutls_x509_crt_set_authority_key_id(leaf->certificate, id, id_size));
    }
}

bool issue_leaf(const char *ca, const char *ca_key, const json_object *hosts, time_t now,
                int64_t lifetime_s, struct issued *out, struct error *err)
{
    AUTO_PAIR struct pem_pair issuer = {0};
    AUTO(draft_done) struct draft leaf = {0};

    if (!issue_check_hosts(hosts, err) ||
        !pem_read_pair(ca, "the CA", ca_key, "its key", &issuer, err)) {
        return error_wrap(err, "issuing a server certificate");
    }
    draft_start(&leaf, "server", now, clock_earlier(now + lifetime_s, pem_expiry(&issuer.chain)));
    make_server(&leaf, hosts, issuer.chain.items[0]);
    return draft_sign(&leaf, issuer.chain.items[0], issuer.key, out, err) ||
           error_wrap(err, "issuing a server certificate");
}
