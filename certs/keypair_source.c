#include "certs/keypair_source.h"

#include <stdlib.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/ticker.h"
#include "certs/issue.h"
#include "certs/keypair.h"
#include "certs/pem.h"
#include "kube/url.h"

enum {
    SECRET_TIMEOUT_MS = 5000,
    REPEAT_WARNING_MS = 60 * 1000
};

struct keypair_source {
    struct keypair_source_options options;
    char *namespace;
    const char *name;
    char *chain_name; /* for messages */
    char *key_name;
    struct issued loaded;
    struct error last_warning;
    int64_t quiet_until_ms;
    struct ticker *ticker;
};

static bool read_secret(const struct keypair_source *source, struct issued *out, struct error *err)
{
    static const struct shape data[] = {{"tls.crt", NULL}, {"tls.key", NULL}, {0}};
    static const struct shape shape[] = {{"data", data}, {0}};
    struct object_key ref = {"", "v1", "Secret", source->namespace, source->name};
    AUTO_JSON json_object *secret = NULL;

    if (kube_get(source->options.client, &ref, shape, clock_now_ms() + SECRET_TIMEOUT_MS, &secret,
                 err) != KUBE_OK) {
        return error_wrap(err, "Secret %s", source->options.secret);
    }
    return (base64_decode(doc_string_at(secret, "data", "tls.crt"), &out->certificate) &&
            base64_decode(doc_string_at(secret, "data", "tls.key"), &out->key)) ||
           error_set(err, "Secret %s: its data is not base64", source->options.secret);
}

static bool read_pair(const struct keypair_source *source, struct issued *out, struct error *err)
{
    if (source->options.secret != NULL) {
        return read_secret(source, out, err);
    }
    return file_read(source->options.chain_path, PEM_FILE_LIMIT, &out->certificate, err) &&
           file_read(source->options.key_path, PEM_FILE_LIMIT, &out->key, err);
}

static bool refresh(struct keypair_source *source, struct error *err)
{
    AUTO_ISSUED struct issued found = {0};
    struct issued old = source->loaded;

    if (!read_pair(source, &found, err)) {
        return false;
    }
    if (old.key.size > 0 && text_equal(found.certificate.data, old.certificate.data) &&
        text_equal(found.key.data, old.key.data)) {
        return true;
    }
    if (!keypair_load(found.certificate.data, source->chain_name, found.key.data, source->key_name,
                      err)) {
        return false;
    }
    source->loaded = found;
    found = old;
    log_info("loaded a certificate", "from", source->chain_name, "expires",
             clock_format(keypair_expiry()).text);
    return true;
}

static void tick(void *context)
{
    struct keypair_source *source = context;
    struct error err;

    if (refresh(source, &err)) {
        source->quiet_until_ms = 0;
    } else if (clock_now_ms() >= source->quiet_until_ms ||
               !text_equal(err.message, source->last_warning.message)) {
        source->last_warning = err;
        source->quiet_until_ms = clock_now_ms() + REPEAT_WARNING_MS;
        log_warn(keypair_expiry() != 0 ? "keeping the certificate in use"
                                       : "waiting for a certificate",
                 "error", err.message);
    }
}

static bool use_secret(struct keypair_source *source, struct error *err)
{
    const char *secret = source->options.secret;
    char *name = source->namespace = text_copy(secret);

    strsep(&name, "/");
    source->name = name;
    source->chain_name = text_format("tls.crt of Secret %s", secret);
    source->key_name = text_format("tls.key of Secret %s", secret);
    if (!url_is_segment(source->namespace) || !url_is_segment(name)) {
        return error_set(err, "Secret \"%s\" is not of the form NAMESPACE/NAME", secret);
    }
    return source->options.client != NULL ||
           error_set(err, "reading Secret %s needs a cluster, and none is configured", secret);
}

static bool use_files(struct keypair_source *source, struct error *err)
{
    source->chain_name = text_copy(source->options.chain_path);
    source->key_name = text_copy(source->options.key_path);
    return refresh(source, err);
}

bool keypair_source_start(const struct keypair_source_options *options, struct keypair_source **out,
                          struct error *err)
{
    AUTO(keypair_source_cleanup) struct keypair_source *source = memory_new(sizeof *source);

    source->options = *options;
    if (!(options->secret != NULL ? use_secret : use_files)(source, err) ||
        !ticker_start(tick, source, options->refresh_ms, &source->ticker, err)) {
        return false;
    }
    *out = STEAL(source);
    return true;
}

void keypair_source_free(struct keypair_source *source)
{
    if (source != NULL) {
        ticker_free(source->ticker);
        issued_done(&source->loaded);
        free(source->namespace);
        free(source->chain_name);
        free(source->key_name);
        free(source);
    }
}
