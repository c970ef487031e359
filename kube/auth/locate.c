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

static const char *name_of(const struct pem_file *file, const char *if_inline)
{
    return file->data != NULL ? if_inline : file->path;
}

/* libcurl reads these only when it connects, and then does not say what is wrong with them. */
static bool check_pem(const struct settings *settings, gnutls_certificate_credentials_t trial,
                      struct error *err)
{
    AUTO_TEXT struct text authority = {0};
    AUTO_TEXT struct text certificate = {0};
    AUTO_TEXT struct text key = {0};

    if (!pem_file_read(&settings->authority, &authority, err) ||
        !pem_file_read(&settings->certificate, &certificate, err) ||
        !pem_file_read(&settings->key, &key, err)) {
        return false;
    }
    gnutls_datum_t pem = {(unsigned char *)authority.data, (unsigned)authority.size};
    if (settings->authority.path != NULL &&
        gnutls_certificate_set_x509_trust_mem(trial, &pem, GNUTLS_X509_FMT_PEM) <= 0) {
        return error_set(err, "%s holds no PEM certificate that can be read",
                         name_of(&settings->authority, "certificate-authority-data"));
    }
    if (settings->certificate.path == NULL) {
        return true;
    }
    pem = (gnutls_datum_t){(unsigned char *)certificate.data, (unsigned)certificate.size};
    gnutls_datum_t key_pem = {(unsigned char *)key.data, (unsigned)key.size};
    int result = gnutls_certificate_set_x509_key_mem(trial, &pem, &key_pem, GNUTLS_X509_FMT_PEM);
    return result >= 0 ||
           error_set(err, "%s and %s are not a PEM certificate and its key: %s",
                     name_of(&settings->certificate, "client-certificate-data"),
                     name_of(&settings->key, "client-key-data"), gnutls_strerror(result));
}

bool settings_locate(const struct kube_options *options, struct settings *out, struct error *err)
{
    gnutls_certificate_credentials_t trial = NULL;

    out->options = *options;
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
