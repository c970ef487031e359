{{/*
Series that rose in the last ten minutes. The API server makes a series at its first failure, which
increase() alone would miss.
*/}}
{{- define "holdfast.rose" -}}
increase({{ . }}[10m]) > 0 or ({{ . }} > 0 unless last_over_time({{ . }}[1h] offset 10m))
{{- end -}}

{{- define "holdfast.alerts" -}}
{{- $webhooks := `name=~"(mutate|keep|validate|deployments)\\.holdfast\\.dev"` -}}
{{- $namespace := printf "namespace=%q" .Release.Namespace -}}
{{- $servers := printf "%s,job=%q" $namespace (include "holdfast.name" .) -}}
{{- $controller := printf "%s,job=%q" $namespace (include "holdfast.controllerName" .) -}}
- alert: HoldfastUnreachable
  expr: |-
    count by (name) (
      {{ include "holdfast.rose" (printf "apiserver_admission_webhook_fail_open_count{%s}" $webhooks) }}
      or {{ include "holdfast.rose" (printf `apiserver_admission_webhook_rejection_count{%s,error_type="calling_webhook_error"}` $webhooks) }}
    )
  labels: {severity: critical}
  annotations:
    summary: The API server could not call {{ "{{ $labels.name }}" }}, so writes went unchecked or were refused.
- alert: HoldfastDown
  expr: absent(up{ {{- $servers -}} } == 1)
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: No Holdfast server is running.
{{- if .Values.controller.enabled }}
- alert: HoldfastControllerDown
  expr: absent(up{ {{- $controller -}} } == 1)
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Holdfast's controller is not running.
{{- end }}
- alert: HoldfastDriftOpen
  expr: max by (rule) (holdfast_violations{ {{- $controller }},severity!="low"}) > 0
  for: 30m
  labels: {severity: warning}
  annotations:
    summary: The {{ "{{ $labels.rule }}" }} rule has open findings of medium or high severity. holdfast audit lists them.
- alert: HoldfastRepairGaveUp
  expr: max(holdfast_repairs_given_up{ {{- $controller -}} }) > 0
  labels: {severity: warning}
  annotations:
    summary: An object drifted again after three repairs. See the Events with the reason RepairGaveUp.
- alert: HoldfastRolloutStuck
  expr: max(holdfast_rollout_stuck{ {{- $controller -}} }) > 0
  labels: {severity: warning}
  annotations:
    summary: A rollout that a repair started is stuck, and holds up its namespace. See the Events with the reason RolloutStuck.
- alert: HoldfastAuditFailing
  expr: max(holdfast_state_failing{ {{- $controller -}} } or holdfast_watches_failing{ {{- $controller }},reason="error"}) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: The controller cannot watch the cluster or keep its state. Its log gives the cause.
- alert: HoldfastOwnersUnreadable
  expr: max(holdfast_unreadable_owners{ {{- $controller -}} }) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: The controller may not read some owners, so it misses their drift. Upgrade the release if their CRD is new. Otherwise holdfast coverage prints the values to add.
- alert: HoldfastCertificateExpiring
  expr: min by (certificate) (holdfast_certificate_expiry_timestamp_seconds{ {{- $namespace -}} }) - time() < {{ .Values.monitoring.prometheusRule.certificateExpiryHours }} * 3600
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Holdfast's {{ "{{ $labels.certificate }}" }} certificate is about to expire.
- alert: HoldfastCertificateErrors
  expr: sum(rate(holdfast_certificate_errors_total{ {{- $controller -}} }[5m])) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: The controller cannot keep the certificates fresh. Its log gives the cause.
- alert: HoldfastLookupsFailing
  expr: sum by (result) (rate(holdfast_lookups_total{ {{- $servers }},result="failed"}[10m])) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Holdfast cannot read some owners, so it admits those writes unchecked.
- alert: HoldfastBreakGlassUsed
  expr: sum(increase(holdfast_admission_requests_total{ {{- $servers }},result="break_glass"}[10m])) > 0
  labels: {severity: info}
  annotations:
    summary: Someone used break-glass. The servers' logs say who.
{{- end -}}
