apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "holdfast.config" . | nindent 4 }}
