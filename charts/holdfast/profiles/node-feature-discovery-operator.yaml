# Read from kubernetes-sigs/node-feature-discovery-operator at 813e4ef9.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: node-feature-discovery-operator
    owner: {group: nfd.kubernetes.io, kind: NodeFeatureDiscovery, resource: nodefeaturediscoveries}
    daemonSets: [nfd-worker]
    tolerations: /spec/operand/workerTolerations
    extraTolerations:
      - {operator: Exists, effect: NoSchedule}
    # It overwrites the pod spec at every reconcile.
    catchAll: never
