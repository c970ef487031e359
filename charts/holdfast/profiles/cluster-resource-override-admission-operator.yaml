# Read from openshift/cluster-resource-override-admission-operator at 08e69760.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: cluster-resource-override-admission-operator
    owner:
      group: operator.autoscaling.openshift.io
      kind: ClusterResourceOverride
      resource: clusterresourceoverrides
    # A DaemonSet before 4.17, and a Deployment since.
    daemonSets: [clusterresourceoverride]
    deployments: [clusterresourceoverride]
    # A precaution: how the releases with a DaemonSet compare tolerations was not confirmed.
    catchAll: never
    upgrade: {operators: [clusterresourceoverride-operator]}
