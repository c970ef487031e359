# Read from prometheus-operator/prometheus-operator at 6adcebc5.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: prometheus-operator
    owner: {group: monitoring.coreos.com, kind: PrometheusAgent, resource: prometheusagents}
    daemonSets: ["prom-agent-*"]
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It overwrites the pod spec at every reconcile.
    catchAll: never
