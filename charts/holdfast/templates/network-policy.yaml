{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "holdfast.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{protocol: TCP, port: 8443}]
      {{- with $policy.webhookFrom }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{protocol: TCP, port: 8080}]
      {{- with $policy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  egress: {{ $policy.egress | default (list dict) | toJson }}
{{- end }}
