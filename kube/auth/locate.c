#include "kube/auth/locate.h"

#include <gnutls/gnutls.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kube/auth/kubeconfig.h"

static void load_pod(struct settings *out)
{
    const char *host = text_or(getenv("KUBERNETES_SERVICE_HOST"), "");
    const char *port = getenv("KUBERNETES_SERVICE_PORT");
    const char *chosen = getenv("HOLDFAST_SERVICE_ACCOUNT_DIR");
    const char *directory = text_or(chosen, "/var/run/secrets/kubernetes.io/serviceaccount");

    /* Every pod has the variables, but one that mounts no token is not meant to use them. */
    if (text_is_empty(host) || (text_is_empty(chosen) && access(directory, F_OK) != 0)) {
        return;
    }
    bool bare_ipv6 = strchr(host, ':') != NULL && host[0] != '[';
    out->server =
        text_format(bare_ipv6 ? "https://[%s]:%s" : "https://%s:%s", host, text_or(port, "443"));
    out->authority.path = text_format("%s/ca.crt", directory);
    out->token_file = text_format("%s/token", directory);
}

/* libcurl reads these only when it connects, and then does not say what is wrong with them. */
static bool check_pem(const struct settings *settings, gnutls_certificate_credentials_t trial,
                      struct error *err)
{
    AUTO_TEXT struct text authority = {0};
    AUTO_TEXT struct text certificate = {0};
    AUTO_TEXT struct text key = {0};

    if (!pem_source_read(&settings->authority, &authority, err) ||
        !pem_source_read(&settings->certificate, &certificate, err) ||
        !pem_source_read(&settings->key, &key, err)) {
        return false;
    }
    gnutls_datum_t pem = {(unsigned char *)authority.data, (unsigned)authority.size};
    if (pem_source_is_given(&settings->authority) &&
        gnutls_certificate_set_x509_trust_mem(trial, &pem, GNUTLS_X509_FMT_PEM) <= 0) {
        return error_set(err, "%s holds no PEM certificate that can be read",
                         text_or(settings->authority.path, "certificate-authority-data"));
    }
    if (!pem_source_is_given(&settings->certificate)) {
        return true;
    }
    pem = (gnutls_datum_t){(unsigned char *)certificate.data, (unsigned)certificate.size};
    gnutls_datum_t key_pem = {(unsigned char *)key.data, (unsigned)key.size};
    int result = gnutls_certificate_set_x509_key_mem(trial, &pem, &key_pem, GNUTLS_X509_FMT_PEM);
    return result >= 0 ||
           error_set(err, "%s and %s are not a PEM certificate and its key: %s",
                     text_or(settings->certificate.path, "client-certificate-data"),
                     text_or(settings->key.path, "client-key-data"), gnutls_strerror(result));
}

bool settings_locate(const struct kube_options *options, struct settings *out, struct error *err)
{
    gnutls_certificate_credentials_t trial = NULL;

    out->patience = options->patience;
    if (!kubeconfig_load(options, out, err)) {
        return false;
    }
    if (out->server == NULL) {
        load_pod(out);
    }
    gnutls_certificate_allocate_credentials(&trial);
    bool usable = check_pem(out, memory_check(trial), err);
    gnutls_certificate_free_credentials(trial);
    return usable || error_wrap(err, "settings for %s", out->server);
}
