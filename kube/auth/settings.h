/* Where a cluster is and how to log in to it, from a kubeconfig or from a pod's surroundings. */
#pragma once

#include "kube/api.h"
#include "kube/auth/pem_file.h"

#define SETTINGS_FILE_LIMIT MIB

/* Absent values are NULL. Read-only once loaded, so that threads can share it. */
struct settings {
    char *context;   /* NULL in a pod */
    char *namespace; /* of that context */
    char *server;    /* without any password that it had */
    char *tls_server_name;
    char *proxy_url;
    bool insecure;
    struct pem_file authority;
    struct pem_file certificate;
    struct pem_file key;
    char *token;
    char *token_file;
    char *basic_login;    /* USER:PASSWORD */
    char *oidc_file;      /* the kubeconfig that holds the tokens of an auth-provider, */
    char *oidc_user;      /* and their user's name there */
    char **impersonation; /* whole header lines; this list and the next two end in NULL */
    char **exec_argv;
    char **exec_env; /* NAME=value, on top of this process's own */
    char *exec_api_version;
    char *exec_install_hint;
    struct kube_options options; /* its strings may be gone */
    bool exec_reads_input;       /* the plugin gets this process's standard input, */
    bool exec_shows_errors;      /* and its standard error */
};

void settings_done(struct settings *settings);

bool settings_are_interrupted(const struct settings *settings);

/* Adds to one of the lists above. */
void settings_append(char ***list, char *owned_string);

/* False if the text could end a header line early. */
bool settings_fits_header(const char *text);
