#include "certs/keypair.h"

#include "base/base64.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/ticker.h"
#include "certs/issue.h"
#include "certs/pem.h"
#include "kube/url.h"

enum {
    SECRET_TIMEOUT_MS = 5000,
    REPEAT_WARNING_MS = 60 * 1000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pem_pair served;
static _Atomic time_t served_expiry;

/* For the ticker's thread. */
static struct refresher {
    struct keypair_source source;
    struct digest loaded;
    struct error last_warning;
    int64_t quiet_until_ms;
    struct ticker *ticker;
} refresher;

/* Leaves the pair that was served in the argument. */
static void swap(struct pem_pair *pair)
{
    AUTO_LOCK(&lock);
    struct pem_pair old = served;

    served = *pair;
    served_expiry = pem_expiry(&pair->chain);
    *pair = old;
}

/* Cuts the text up. */
static struct object_key secret_ref(char *text)
{
    const char *namespace = strsep(&text, "/");

    return (struct object_key){"", "v1", "Secret", namespace, text};
}

static bool read_pair(const struct keypair_source *source, struct issued *out, struct error *err)
{
    AUTO_FREE char *parts = text_copy(source->secret);
    AUTO_JSON json_object *secret = NULL;
    struct object_key ref = secret_ref(parts);

    if (source->secret == NULL) {
        return file_read(source->chain_path, PEM_FILE_LIMIT, &out->certificate, err) &&
               file_read(source->key_path, PEM_FILE_LIMIT, &out->key, err);
    }
    if (kube_get(source->client, &ref, SHAPE({"data", SHAPE({"tls.*", NULL})}),
                 clock_now_ms() + SECRET_TIMEOUT_MS, &secret, err) != KUBE_OK) {
        return error_wrap(err, "Secret %s", source->secret);
    }
    return (base64_decode(doc_string_at(secret, "data", "tls.crt"), &out->certificate) &&
            base64_decode(doc_string_at(secret, "data", "tls.key"), &out->key)) ||
           error_set(err, "Secret %s: its data is not base64", source->secret);
}

static bool refresh(const struct keypair_source *source, struct error *err)
{
    AUTO_FREE char *chain_name = source->secret != NULL
                                     ? text_format("tls.crt of Secret %s", source->secret)
                                     : text_copy(source->chain_path);
    AUTO_FREE char *key_name = source->secret != NULL
                                   ? text_format("tls.key of Secret %s", source->secret)
                                   : text_copy(source->key_path);
    AUTO_ISSUED struct issued found = {0};
    AUTO_PAIR struct pem_pair pair = {0};

    if (!read_pair(source, &found, err)) {
        return false;
    }
    AUTO_FREE char *both =
        text_format("%s %s", text_string(&found.certificate), text_string(&found.key));
    struct digest digest = digest_of(both);
    if (text_equal(digest.hex, refresher.loaded.hex)) {
        return true;
    }
    if (!pem_read_pair(found.certificate.data, chain_name, found.key.data, key_name, &pair, err)) {
        return false;
    }
    if (pem_expiry(&pair.chain) <= time(NULL) && served_expiry > time(NULL)) {
        return error_set(err, "%s has expired, and the one in use has not", chain_name);
    }
    swap(&pair);
    refresher.loaded = digest;
    log_info("loaded a certificate", "from", chain_name, "expires",
             clock_format(served_expiry).text);
    return true;
}

static void tick(void *source)
{
    struct error err;

    if (refresh(source, &err)) {
        refresher.quiet_until_ms = 0;
    } else if (clock_now_ms() >= refresher.quiet_until_ms ||
               !text_equal(err.message, refresher.last_warning.message)) {
        refresher.last_warning = err;
        refresher.quiet_until_ms = clock_now_ms() + REPEAT_WARNING_MS;
        log_warn(served_expiry != 0 ? "keeping the certificate in use"
                                    : "waiting for a certificate",
                 "error", err.message);
    }
}

static bool check_secret(const struct keypair_source *source, struct error *err)
{
    AUTO_FREE char *parts = text_copy(source->secret);
    struct object_key ref = secret_ref(parts);

    if (!url_is_segment(ref.namespace) || !url_is_segment(ref.name)) {
        return error_set(err, "Secret \"%s\" is not of the form NAMESPACE/NAME", source->secret);
    }
    return source->client != NULL ||
           error_set(err, "reading Secret %s needs a cluster, and none is configured",
                     source->secret);
}

bool keypair_start(const struct keypair_source *source, struct error *err)
{
    if (!(source->secret != NULL ? check_secret : refresh)(source, err)) {
        return false;
    }
    refresher.source = *source;
    refresher.ticker = thread_check(ticker_start(tick, &refresher.source, source->refresh_ms));
    return true;
}

void keypair_stop(void)
{
    AUTO_PAIR struct pem_pair none = {0};

    ticker_free(refresher.ticker);
    refresher = (struct refresher){0};
    swap(&none);
}

time_t keypair_expiry(void)
{
    return served_expiry;
}

/* Each handshake owns a copy, since GnuTLS does not say when it is done with a borrowed pair. */
int keypair_retrieve(gnutls_session_t session __attribute__((unused)),
                     const struct gnutls_cert_retr_st *info __attribute__((unused)),
                     gnutls_pcert_st **certs, unsigned int *certs_length,
                     gnutls_ocsp_data_st **ocsp, unsigned int *ocsp_length,
                     gnutls_privkey_t *privkey, unsigned int *flags)
{
    AUTO_LOCK(&lock);
    unsigned count = (unsigned)served.chain.count;
    gnutls_privkey_t key = NULL;

    *ocsp = NULL;
    *ocsp_length = 0;
    *flags |= GNUTLS_CERT_RETR_DEINIT_ALL;
    if (count == 0 || gnutls_privkey_init(&key) < 0) {
        return -1;
    }
    gnutls_pcert_st *chain = memory_check(gnutls_calloc(count, sizeof *chain));
    if (gnutls_privkey_import_x509(key, served.key, GNUTLS_PRIVKEY_IMPORT_COPY) < 0 ||
        gnutls_pcert_import_x509_list(chain, served.chain.items, &count, 0) < 0) {
        gnutls_privkey_deinit(key);
        gnutls_free(chain);
        return -1;
    }
    *certs = chain;
    *certs_length = count;
    *privkey = key;
    return 0;
}
