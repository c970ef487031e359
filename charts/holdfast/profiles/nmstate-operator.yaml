# Read from nmstate/kubernetes-nmstate at c9752755.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: nmstate-operator
    owner: {group: nmstate.io, kind: NMState, resource: nmstates}
    daemonSets: ["*nmstate-handler"]
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    defaultTolerations:
      - {operator: Exists}
    # It applies its own list by force at every reconcile.
    catchAll: never
    upgrade: {operators: [nmstate-operator], imageVariables: [PLUGIN_IMAGE]}
