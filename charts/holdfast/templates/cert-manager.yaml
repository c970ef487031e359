{{- if eq .Values.certificates.mode "certManager" -}}
{{- $name := include "holdfast.name" . -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "holdfast.tlsSecret" . }}
  dnsNames: [{{ include "holdfast.host" . }}]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ .Values.certificates.issuerRef | default (dict "kind" "Issuer" "name" $name) | toJson }}
{{- if not .Values.certificates.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-cert-manager-ca}
---
# A CA that keeps its key, so that no renewal makes the caBundle and the servers disagree.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "holdfast.metadata" . | fromYaml | merge (dict "name" (print $name "-ca")) | toYaml | nindent 2 }}
spec:
  isCA: true
  commonName: Holdfast CA
  duration: 43800h
  secretName: {{ $name }}-cert-manager-ca
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "holdfast.metadata" . | fromYaml | merge (dict "name" (print $name "-self-signed")) | toYaml | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
