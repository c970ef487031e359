/* The flags and the set-up that several commands share. */
#pragma once

#include "cli/command.h"
#include "kube/client.h"
#include "policy/config/config.h"

// clang-format off
#define FLAG_CONFIG {"config", "FILE", .help = "Rule modes and profiles, or the chart's values."}
#define FLAG_KUBECONFIG \
    {"kubeconfig", "FILE", .help = "Otherwise $KUBECONFIG, ~/.kube/config or the pod's account."}
#define FLAG_CONTEXT {"context", "NAME", .help = "The kubeconfig context to use."}
#define FLAG_LOG_LEVEL {"log-level", "LEVEL", "debug, info, warn or error.", .fallback = "info"}
#define FLAG_STATE_NAME \
    {"state-name", "NAME", "The state is in ConfigMaps NAME-state-NN.", .fallback = "holdfast"}
#define FLAG_METRICS_LISTEN \
    {"metrics-listen", "ADDR:PORT", .help = "Plain HTTP for /metrics, /healthz and /readyz."}
// clang-format on

/* The config as it is written; *out is NULL if there is none. */
bool common_read_config(const struct arguments *arguments, json_object **out, struct error *err);

/* It also heeds --rule. Free *out whatever this returns. */
bool common_load_config(const struct arguments *arguments, struct config **out, struct error *err);

/* *out is NULL where no cluster is configured. */
bool common_connect(const struct arguments *arguments, struct kube_client **out, struct error *err);

void common_allow_many_files(void);
