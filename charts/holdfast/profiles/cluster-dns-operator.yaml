# Read from openshift/cluster-dns-operator at 4b8ae499.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: cluster-dns-operator
    owner: {group: operator.openshift.io, kind: DNS, resource: dnses}
    # The same resource owns node-resolver, whose placement is fixed.
    daemonSets: [dns-default]
    nodeSelector: /spec/nodePlacement/nodeSelector
    tolerations: /spec/nodePlacement/tolerations
    defaultTolerations:
      - {key: node-role.kubernetes.io/master, operator: Exists}
    defaultWhen: empty
    # It puts its own tolerations back whenever they differ.
    catchAll: never
    rbac: {names: [openshift-dns]}
    writers: ["system:serviceaccount:openshift-dns-operator:dns-operator"]
    upgrade:
      operators: [openshift-dns-operator/dns-operator]
      imageVariables: [IMAGE, OPENSHIFT_CLI_IMAGE, KUBE_RBAC_PROXY_IMAGE]
