#include "base/log.h"
#include "certs/certificates.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/daemon.h"
#include "controller/loop.h"
#include "http/status.h"
#include "kube/url.h"

static const struct flag flags[] = {
    {"namespace", "NS", "The namespace that holds the controller's state.", .required = true},
    FLAG_METRICS_LISTEN,
    FLAG_CONFIG,
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    FLAG_STATE_NAME,
    {"exclude-namespace", "NS", .help = "One more namespace to leave unrepaired. Repeatable."},
    {"toleration-opt-in", NULL,
     .help = "Backfill only in namespaces labelled holdfast.dev/toleration=enabled."},
    {"ca-secret", "NAME", .help = "Manage certificates, with the CA in this Secret."},
    {"tls-secret", "NAME", .help = "The Secret for the servers' certificate."},
    {"webhook-configuration", "NAME", .help = "The mutating and the validating configuration."},
    {"host", "NAME", .help = "A DNS name or IP address of the servers. Repeatable."},
    {"ca-lifetime", "DURATION", "A CA is replaced after two thirds of this.", .fallback = "1825d"},
    {"tls-lifetime", "DURATION", "Likewise for the servers' certificate.", .fallback = "90d"},
    {"certificate-check-interval", "DURATION", "The pause between checks.", .fallback = "3s"},
    {"propagation-wait", "DURATION", "Between the steps of a CA rotation.", .fallback = "2m"},
    FLAG_LOG_LEVEL,
    {0},
};

struct controller {
    struct config *config;
    struct kube_client *client;
    struct certificates *_Atomic certificates;
    struct loop *_Atomic loop;
    bool manages_certificates;
    struct status status;
    struct http *status_port;
};

static void controller_done(struct controller *controller)
{
    http_free(controller->status_port);
    certificates_stop(controller->certificates);
    loop_free(controller->loop);
    certificates_free(controller->certificates);
    kube_client_free(controller->client);
    config_free(controller->config);
}

static bool passes(void *context, enum status_check check, struct error *why)
{
    const struct controller *controller = context;
    const struct certificates *certificates = controller->certificates;

    return check != STATUS_READY || !controller->manages_certificates ||
           (certificates != NULL && certificates_ready(certificates)) ||
           error_set(why, "no check of the certificates has gone through yet");
}

static void write_metrics(void *context, struct text *out)
{
    const struct controller *controller = context;

    if (controller->loop != NULL) {
        loop_write_metrics(controller->loop, out);
    }
    if (controller->certificates != NULL) {
        certificates_write_metrics(controller->certificates, out);
    }
}

static bool read_name(const struct arguments *arguments, const char *flag, const char **out,
                      struct error *err)
{
    *out = arguments_string(arguments, flag);
    return url_is_segment(*out) || error_set(err, "--%s: \"%s\" is not a name", flag, *out);
}

static bool read_timing(const struct arguments *arguments, struct certificates_options *out,
                        struct error *err)
{
    if (!issue_parse_lifetime("ca-lifetime", arguments_string(arguments, "ca-lifetime"),
                              &out->policy.ca_lifetime_s, err) ||
        !issue_parse_lifetime("tls-lifetime", arguments_string(arguments, "tls-lifetime"),
                              &out->policy.leaf_lifetime_s, err) ||
        !arguments_duration(arguments, "certificate-check-interval", &out->check_interval_ms,
                            err) ||
        !arguments_duration(arguments, "propagation-wait", &out->propagation_wait_ms, err)) {
        return false;
    }
    if (out->check_interval_ms <= 0) {
        return error_set(err, "--certificate-check-interval must be more than 0");
    }
    if (out->policy.ca_lifetime_s < out->policy.leaf_lifetime_s) {
        return error_set(err, "--ca-lifetime must be at least --tls-lifetime");
    }
    /* A wait has to fit into the last third of a certificate's life. */
    return out->policy.leaf_lifetime_s * 1000 / 4 - out->check_interval_ms >=
               out->propagation_wait_ms ||
           error_set(err, "--tls-lifetime must be at least four times the sum of "
                          "--propagation-wait and --certificate-check-interval");
}

static bool read_certificate_flags(const struct arguments *arguments, bool *wanted,
                                   struct certificates_options *out, struct error *err)
{
    static const char *const together[] = {"ca-secret", "tls-secret", "webhook-configuration",
                                           "host"};
    const char **names = out->names.of;
    const char *given = NULL;
    const char *missing = NULL;

    for (size_t i = 0; i < ARRAY_LEN(together); i++) {
        *(arguments_has(arguments, together[i]) ? &given : &missing) = together[i];
    }
    *wanted = given != NULL;
    if (!*wanted) {
        return true;
    }
    if (missing != NULL) {
        return error_set(err, "--%s also needs --%s", given, missing);
    }
    out->policy.hosts = arguments_list(arguments, "host");
    names[STORE_VALIDATING] = arguments_string(arguments, "webhook-configuration");
    return read_name(arguments, "ca-secret", &names[STORE_CA], err) &&
           read_name(arguments, "tls-secret", &names[STORE_SERVING], err) &&
           read_name(arguments, "webhook-configuration", &names[STORE_MUTATING], err) &&
           (!text_equal(names[STORE_CA], names[STORE_SERVING]) ||
            error_set(err, "--ca-secret and --tls-secret must differ, so that servers cannot "
                           "read the CA's key")) &&
           (issue_check_hosts(out->policy.hosts, err) || error_wrap(err, "--host")) &&
           read_timing(arguments, out, err);
}

static bool start(const struct arguments *arguments, struct controller *controller,
                  struct error *err)
{
    struct certificates_options options = {0};
    const char *state_name = NULL;

    if (!read_name(arguments, "namespace", &options.names.namespace, err) ||
        !read_name(arguments, "state-name", &state_name, err) ||
        !read_certificate_flags(arguments, &controller->manages_certificates, &options, err) ||
        !common_load_config(arguments, &controller->config, err) ||
        !common_connect(arguments, &controller->client, err)) {
        return false;
    }
    if (controller->client == NULL) {
        return error_set(err, "no cluster is configured; see --kubeconfig");
    }
    controller->status = (struct status){controller, passes, write_metrics};
    /* The port first, so that a start that fails has written nothing. */
    if (!status_listen(arguments_string(arguments, "metrics-listen"), &controller->status,
                       &controller->status_port, err)) {
        return false;
    }
    if (controller->manages_certificates) {
        controller->certificates = certificates_start(controller->client, &options);
    }
    DOC_EACH_ITEM (name, arguments_list(arguments, "exclude-namespace")) {
        names_add(&controller->config->unrepaired_namespaces, doc_string(name.value));
    }
    controller->config->repair_needs_opt_in = arguments_has(arguments, "toleration-opt-in");
    controller->loop =
        loop_start(controller->config, controller->client, options.names.namespace, state_name);
    return true;
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(controller_done) struct controller controller = {0};

    if (!daemon_begin(arguments, err) || !start(arguments, &controller, err)) {
        return EXIT_ERROR;
    }
    log_info("started", "cluster", controller.client->server, "certificates",
             controller.manages_certificates ? "managed" : "not managed", "metrics",
             http_address(controller.status_port), "version", HOLDFAST_VERSION);
    daemon_wait_for_signal(-1);
    log_info("shutting down");
    return EXIT_CLEAN;
}

const struct command controller_command = {
    .name = "controller",
    .summary = "Audit continuously, repair where asked, and keep certificates fresh.",
    .flags = flags,
    .run = run,
};
