# Read from tigera/operator at 40788b9b.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: tigera-operator
    owner: {group: operator.tigera.io, kind: Installation, resource: installations}
    # No pointers: a second Installation, named overlay, can override any field of the owner.
    daemonSets: [calico-node, calico-node-windows, csi-node-driver]
    # It replaces the pod spec when it updates.
    catchAll: never
