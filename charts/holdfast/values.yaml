# docs/chart.md says more about these values.

image:
  # The local name of the image that scripts/release makes. Its --image flag sets this.
  repository: holdfast
  # The default is the chart's appVersion. A digest wins over a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

certificates:
  # selfManaged, existingSecret or certManager.
  mode: selfManaged
  # For selfManaged. A certificate is replaced after two thirds of its life.
  caLifetime: 1825d
  tlsLifetime: 90d
  checkInterval: 3s
  propagationWait: 2m
  # For existingSecret: a Secret in the release's namespace, with tls.crt and tls.key for
  # <service>.<namespace>.svc, and the PEM text of the CA that signed it (use --set-file).
  secretName: ""
  caBundle: ""
  # For certManager: your issuer, as {kind: ClusterIssuer, name: ...}. By default the chart makes one.
  issuerRef: {}

tls:
  # A GnuTLS priority string. The default is TLS 1.2 and 1.3 with AEAD ciphers.
  priority: ""
  # PEM text of a CA. If set, only clients that it signed get reviews.
  clientCA: ""

controller:
  enabled: true
  # Lets it list and watch the API groups that the cluster has at each install or upgrade, but for
  # Kubernetes' own and those of withheld-groups.yaml.
  readCustomResources: true
  resources:
    requests: {cpu: 10m, memory: 160Mi}
    limits: {memory: 256Mi}

# Holdfast's config file; docs/configuration.md lists its keys.
config:
  # The release's own namespace is always excluded too.
  excludeNamespaces: [kube-system]

# Owner kinds to read besides those of the profiles, as {group: example.com, resource: agents}.
extraOwners: []

repair:
  # With config.rules.rbac.repair: the roles and bindings that Holdfast may restore by itself. For
  # a binding, also name its role. This grants escalate and bind on those names.
  restoreNames: []

webhooks:
  # Ignore admits writes while Holdfast is down; Fail refuses them.
  failurePolicy: Ignore
  timeoutSeconds: 5
  # Inject tolerations only in namespaces labelled holdfast.dev/toleration=enabled.
  tolerationOptIn: false
  # For both webhook configurations. This one keeps AKS from rewriting their selectors.
  annotations:
    admissions.enforcer/disabled: "true"
  # How excluded namespaces are kept from the webhooks: by a selector, or by a condition where the
  # platform rewrites selectors, as GKE Autopilot does.
  excludeBy: selector

service:
  port: 443
  annotations: {}

replicaCount: 2
# How long a stopping pod keeps answering, while it is taken out of the Service.
shutdownDelay: 5s
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 256Mi}
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# For the servers. One with no labelSelector gets theirs.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}

networkPolicy:
  enabled: false
  # NetworkPolicy peers and egress rules. An empty list allows all.
  webhookFrom: []
  metricsFrom: []
  egress: []

monitoring:
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
  prometheusRule:
    enabled: false
    labels: {}
    certificateExpiryHours: 168
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# The rest apply to the servers and the controller alike.
logLevel: info
priorityClassName: ""
# With a system-*-critical class, add the ResourceQuota that GKE demands for it.
priorityQuota: true
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}
fullnameOverride: ""
