#include "model/source.h"

#include <string.h>

static char *describe(const char *what, const char *namespace, const char *name)
{
    return name != NULL ? object_title(what, namespace, name) : NULL;
}

char *source_describe(const json_object *object)
{
    const char *tracking_id = object_annotation(object, "argocd.argoproj.io/tracking-id");
    /* The id is APPLICATION:GROUP/KIND:NAMESPACE/NAME. */
    AUTO_FREE char *application =
        tracking_id != NULL ? text_format("%.*s", (int)strcspn(tracking_id, ":"), tracking_id)
                            : text_copy(object_label(object, "argocd.argoproj.io/instance"));
    /* Flux and Argo CD first, since they also install charts. */
    char *source =
        describe("Flux HelmRelease", object_label(object, "helm.toolkit.fluxcd.io/namespace"),
                 object_label(object, "helm.toolkit.fluxcd.io/name"));

    if (source == NULL) {
        source = describe("the source of Flux Kustomization",
                          object_label(object, "kustomize.toolkit.fluxcd.io/namespace"),
                          object_label(object, "kustomize.toolkit.fluxcd.io/name"));
    }
    if (source == NULL) {
        source = describe("the source of Argo CD Application", NULL, application);
    }
    return source != NULL ? source
                          : describe("the chart or values of Helm release",
                                     object_annotation(object, "meta.helm.sh/release-namespace"),
                                     object_annotation(object, "meta.helm.sh/release-name"));
}
