# docs/chart.md describes every value.

image:
  # Required: where you pushed the image.
  repository: ""
  # The default is the chart's appVersion. A digest wins over a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

certificates:
  mode: existingSecret
  # Required: a Secret in the release's namespace, with tls.crt and tls.key for
  # <service>.<namespace>.svc.
  secretName: ""
  # Required: the PEM text of the CA that signed it. Use --set-file.
  caBundle: ""

# Holdfast's config file: rules, excludeNamespaces, breakGlassGroups, automation and operators.
config:
  # The release's own namespace is always excluded too.
  excludeNamespaces: [kube-system]

# Owner kinds to read besides those of the profiles, as {group: example.com, resource: agents}.
extraOwners: []

webhooks:
  # Ignore admits writes while Holdfast is down; Fail refuses them.
  failurePolicy: Ignore
  timeoutSeconds: 5
  # Inject tolerations only in namespaces labelled holdfast.dev/toleration=enabled.
  tolerationOptIn: false

service:
  port: 443

replicaCount: 2
# How long a stopping pod keeps answering, while it is taken out of the Service.
shutdownDelay: 5s
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 256Mi}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}
fullnameOverride: ""
