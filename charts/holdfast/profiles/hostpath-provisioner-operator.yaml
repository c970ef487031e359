# Read from kubevirt/hostpath-provisioner-operator at 03d4d671.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: hostpath-provisioner-operator
    owner:
      group: hostpathprovisioner.kubevirt.io
      kind: HostPathProvisioner
      resource: hostpathprovisioners
    nodeSelector: /spec/workload/nodeSelector
    tolerations: /spec/workload/tolerations
    # It overwrites the spec whenever that differs from its own.
    catchAll: never
    rbac:
      labels: {k8s-app: hostpath-provisioner}
      recordAnnotation: hostpathprovisioner.kubevirt.io/lastAppliedConfiguration
    writers: ["system:serviceaccount:*:hostpath-provisioner-operator"]
    upgrade:
      operators: [hostpath-provisioner-operator]
      imageVariables:
        - PROVISIONER_IMAGE
        - CSI_PROVISIONER_IMAGE
        - NODE_DRIVER_REG_IMAGE
        - LIVENESS_PROBE_IMAGE
        - CSI_SNAPSHOT_IMAGE
        - CSI_SIG_STORAGE_PROVISIONER_IMAGE
