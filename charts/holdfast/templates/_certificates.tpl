{{/* Not empty when the controller manages the certificates. Refuses values that the mode would ignore. */}}
{{- define "holdfast.selfManaged" -}}
{{- $certificates := .Values.certificates -}}
{{- if and (ne $certificates.mode "existingSecret") (or $certificates.secretName $certificates.caBundle) -}}
  {{- fail "certificates.secretName and certificates.caBundle need certificates.mode=existingSecret" -}}
{{- end -}}
{{- if and (ne $certificates.mode "certManager") $certificates.issuerRef -}}
  {{- fail "certificates.issuerRef needs certificates.mode=certManager" -}}
{{- end -}}
{{- if eq $certificates.mode "selfManaged" -}}
  {{- if not .Values.controller.enabled -}}
    {{- fail "controller.enabled=false needs another certificates.mode: the controller issues selfManaged certificates" -}}
  {{- end -}}
  true
{{- end -}}
{{- end -}}

{{- define "holdfast.caSecret" -}}
{{ include "holdfast.name" . }}-ca
{{- end -}}

{{/* The modes use different names, so that none overwrites another's Secret. */}}
{{- define "holdfast.tlsSecret" -}}
{{- if eq .Values.certificates.mode "existingSecret" -}}
  {{- required (printf "certificates.secretName is required: a TLS Secret for %s" (include "holdfast.host" .)) .Values.certificates.secretName -}}
{{- else -}}
  {{- include "holdfast.name" . }}{{ ternary "-cert-manager" "" (eq .Values.certificates.mode "certManager") }}-tls
{{- end -}}
{{- end -}}

{{/* Checks that a value is a CA's certificate, and gives it back. Takes name and pem. */}}
{{- define "holdfast.caCertificate" -}}
{{- $pem := .pem | default "" -}}
{{- if or (not (contains "-----BEGIN CERTIFICATE-----" $pem)) (contains "PRIVATE KEY" $pem) -}}
  {{- fail (printf "%s must be the CA's certificate as PEM text, with no key: use --set-file %s=ca.crt" .name .name) -}}
{{- end -}}
{{- $pem -}}
{{- end -}}
