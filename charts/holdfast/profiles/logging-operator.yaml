# Read from kube-logging/logging-operator at 51679aa5.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: logging-operator
    owner: {group: logging.banzaicloud.io, kind: FluentbitAgent, resource: fluentbitagents}
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # A precaution: how it compares the template was not confirmed.
    catchAll: never
