# Read from open-telemetry/opentelemetry-operator at be894441.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: opentelemetry-operator
    owner:
      group: opentelemetry.io
      kind: OpenTelemetryCollector
      resource: opentelemetrycollectors
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It overwrites the pod spec at every reconcile.
    catchAll: never
    fields:
      images: {otc-container: /spec/image}
      resources: {otc-container: /spec/resources}
