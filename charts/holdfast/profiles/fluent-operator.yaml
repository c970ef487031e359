# Read from fluent/fluent-operator at 00625bfd.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: fluent-operator-fluent-bit
    owner: {group: fluentbit.fluent.io, kind: FluentBit, resource: fluentbits}
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It overwrites the pod spec at every reconcile.
    catchAll: never
  - name: fluent-operator-fluentd
    owner: {group: fluentd.fluent.io, kind: Fluentd, resource: fluentds}
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It overwrites the pod spec at every reconcile.
    catchAll: never
