{{- $monitoring := .Values.monitoring -}}
{{- $metadata := include "holdfast.metadata" . | fromYaml -}}
{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (dict "labels" (deepCopy ($monitoring.serviceMonitor.labels | default dict))) $metadata | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "holdfast.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ $monitoring.serviceMonitor.interval }}
{{- end }}
{{- if $monitoring.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (dict "labels" (deepCopy ($monitoring.prometheusRule.labels | default dict))) $metadata | toYaml | nindent 2 }}
spec:
  groups:
    - name: holdfast
      rules:
        {{- include "holdfast.alerts" . | nindent 8 }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (dict "name" (print $metadata.name "-dashboard") "labels" (deepCopy ($monitoring.dashboard.labels | default dict))) $metadata | toYaml | nindent 2 }}
data:
  holdfast.json: |
    {{- .Files.Get "dashboards/holdfast.json" | trim | nindent 4 }}
{{- end }}
