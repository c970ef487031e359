# What controller.readCustomResources leaves out, besides Kubernetes' own groups. A value that a
# user may choose to write inline, as in a Deployment's `env`, does not put a group here.

# A group is withheld if its name matches this, or the name of one of its kinds matches that.
groupWords: secret|vault|oauth|token|credential|password
kindWords: (?i)(secret|token|password|credentials?|apikey|kubeconfig)$

# These are withheld too, each with its subdomains. The resources that an entry lists own workloads
# and are not what holds the credentials, so they are granted by name in that very group.
groups:
  # Sessions, tokens, keys and passwords.
  acme.cert-manager.io: []
  apisix.apache.org: []
  cattle.io: []
  configuration.konghq.com: []
  dex.coreos.com: []
  k8s.keycloak.org: [keycloaks]
  keycloak.org: [keycloaks]
  metallb.io: [metallbs]
  operator.victoriametrics.com:
    [vlagents, vlclusters, vlogs, vlsingles, vmagents, vmalertmanagers, vmalerts, vmauths, vmclusters, vmsingles]
  pinniped.dev: []
  sql.cnrm.cloud.google.com: []
  # Signed links to backups, which hold Secrets.
  velero.io: []

  # OpenShift: webhook secrets, pull secrets, TLS keys and templates' passwords.
  build.openshift.io: []
  hive.openshift.io: [hiveconfigs]
  image.openshift.io: []
  machineconfiguration.openshift.io: []
  route.openshift.io: []
  template.openshift.io: []

  # What a machine boots from.
  bootstrap.cluster.x-k8s.io: []
  controlplane.cluster.x-k8s.io: []
  kubevirt.io: [kubevirts]

  # Helm values, and manifests that may be Secrets.
  argoproj.io: [argocds, eventbus, eventsources, rolloutmanagers, sensors]
  helm.crossplane.io: []
  helm.k0sproject.io: []
  helm.m.crossplane.io: []
  helm.toolkit.fluxcd.io: []
  kappctrl.k14s.io: []
  kubernetes.crossplane.io: []
  kubernetes.m.crossplane.io: []
  kustomize.toolkit.fluxcd.io: []
  policy.open-cluster-management.io: []
  upbound.io: []
  work.open-cluster-management.io: [appliedmanifestworks]

  # Aggregated APIs that pass on other objects, or those of other clusters.
  cluster.core.oam.dev: []
  clusterpedia.io: []
  karmada.io: []
  loft.sh: []
  proxy.open-cluster-management.io: []
  softwarecomposition.kubescape.io: []

# Granted all the same: add-ons under a name of Kubernetes' own, and operators under a name above.
except:
  - app.k8s.io
  - cdi.kubevirt.io
  - gateway.networking.k8s.io
  - hco.kubevirt.io
  - networkaddonsoperator.network.kubevirt.io
  - operator.external-secrets.io
  - operator.karmada.io
  - ssp.kubevirt.io
