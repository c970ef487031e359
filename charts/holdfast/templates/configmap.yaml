apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "holdfast.config" . | nindent 4 }}
  {{- with .Values.tls.clientCA }}
  client-ca.crt: {{ include "holdfast.caCertificate" (dict "name" "tls.clientCA" "pem" .) | quote }}
  {{- end }}
