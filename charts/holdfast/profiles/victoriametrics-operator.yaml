# Read from VictoriaMetrics/operator at d0d258c8.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: victoriametrics-operator-vmagent
    owner: {group: operator.victoriametrics.com, kind: VMAgent, resource: vmagents}
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It replaces the spec when it updates.
    catchAll: never
  - name: victoriametrics-operator-vlagent
    owner: {group: operator.victoriametrics.com, kind: VLAgent, resource: vlagents}
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It replaces the spec when it updates.
    catchAll: never
