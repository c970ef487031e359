#include "certs/keypair.h"

#include <pthread.h>
#include <stdatomic.h>

#include "certs/pem.h"

struct pair {
    struct pem_certificates chain;
    gnutls_x509_privkey_t key;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pair served;
static _Atomic time_t served_expiry;

static void pair_done(struct pair *pair)
{
    pem_certificates_done(&pair->chain);
    pem_key_cleanup(&pair->key);
}

/* Leaves the pair that was served in the argument. */
static void swap(struct pair *pair, time_t expiry)
{
    pthread_mutex_lock(&lock);
    struct pair old = served;
    served = *pair;
    served_expiry = expiry;
    pthread_mutex_unlock(&lock);
    *pair = old;
}

bool keypair_load(const char *chain_pem, const char *chain_name, const char *key_pem,
                  const char *key_name, struct error *err)
{
    AUTO(pair_done) struct pair pair = {0};

    if (!pem_read_certificates(chain_pem, &pair.chain, err)) {
        return error_wrap(err, "%s", chain_name);
    }
    if (!pem_read_key(key_pem, &pair.key, err)) {
        return error_wrap(err, "%s", key_name);
    }
    if (!pem_check_pair(pair.chain.items[0], pair.key, err)) {
        return error_wrap(err, "%s and %s", key_name, chain_name);
    }
    time_t expiry = gnutls_x509_crt_get_expiration_time(pair.chain.items[0]);
    time_t now = time(NULL);
    if (expiry <= now && served_expiry > now) {
        return error_set(err, "%s has expired, and the one in use has not", chain_name);
    }
    swap(&pair, expiry);
    return true;
}

time_t keypair_expiry(void)
{
    return served_expiry;
}

void keypair_unload(void)
{
    AUTO(pair_done) struct pair none = {0};

    swap(&none, 0);
}

static bool copy_served(gnutls_pcert_st **chain_out, unsigned *count_out, gnutls_privkey_t *key_out)
{
    unsigned count = (unsigned)served.chain.count;
    gnutls_privkey_t key = NULL;

    if (count == 0 || gnutls_privkey_init(&key) < 0) {
        return false;
    }
    gnutls_pcert_st *chain = memory_check(gnutls_calloc(count, sizeof *chain));
    if (gnutls_privkey_import_x509(key, served.key, GNUTLS_PRIVKEY_IMPORT_COPY) < 0 ||
        gnutls_pcert_import_x509_list(chain, served.chain.items, &count, 0) < 0) {
        gnutls_privkey_deinit(key);
        gnutls_free(chain);
        return false;
    }
    *chain_out = chain;
    *count_out = count;
    *key_out = key;
    return true;
}

/* Each handshake owns a copy, since GnuTLS does not say when it is done with a borrowed pair. */
int keypair_retrieve(gnutls_session_t session __attribute__((unused)),
                     const struct gnutls_cert_retr_st *info __attribute__((unused)),
                     gnutls_pcert_st **certs, unsigned int *certs_length,
                     gnutls_ocsp_data_st **ocsp, unsigned int *ocsp_length,
                     gnutls_privkey_t *privkey, unsigned int *flags)
{
    pthread_mutex_lock(&lock);
    bool copied = copy_served(certs, certs_length, privkey);
    pthread_mutex_unlock(&lock);
    *ocsp = NULL;
    *ocsp_length = 0;
    *flags |= GNUTLS_CERT_RETR_DEINIT_ALL;
    return copied ? 0 : -1;
}
