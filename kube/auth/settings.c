#include "kube/auth/settings.h"

#include <ctype.h>
#include <stdlib.h>

void settings_append(char ***list, char *owned_string)
{
    size_t count = 0;

    while (*list != NULL && (*list)[count] != NULL) {
        count++;
    }
    *list = memory_resize(*list, count + 2, sizeof **list);
    (*list)[count] = owned_string;
    (*list)[count + 1] = NULL;
}

static void free_list(char **list)
{
    for (size_t i = 0; list != NULL && list[i] != NULL; i++) {
        free(list[i]);
    }
    free(list);
}

void settings_done(struct settings *settings)
{
    char *strings[] = {settings->server,           settings->tls_server_name,
                       settings->proxy_url,        settings->token,
                       settings->token_file,       settings->basic_login,
                       settings->oidc_file,        settings->oidc_user,
                       settings->exec_api_version, settings->exec_install_hint,
                       settings->context,          settings->namespace};

    for (size_t i = 0; i < ARRAY_LEN(strings); i++) {
        free(strings[i]);
    }
    pem_file_done(&settings->authority);
    pem_file_done(&settings->certificate);
    pem_file_done(&settings->key);
    free_list(settings->impersonation);
    free_list(settings->exec_argv);
    free_list(settings->exec_env);
}

bool settings_are_interrupted(const struct settings *settings)
{
    return settings->options.patience != NULL && *settings->options.patience->is_interrupted;
}

bool settings_fits_header(const char *text)
{
    for (text = text_or(text, ""); *text != '\0'; text++) {
        if (iscntrl((unsigned char)*text)) {
            return false;
        }
    }
    return true;
}
