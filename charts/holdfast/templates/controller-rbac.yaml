{{- if .Values.controller.enabled -}}
{{- $name := include "holdfast.controllerName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "holdfast.controllerMetadata" . | nindent 2 }}
{{- if include "holdfast.selfManaged" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "holdfast.controllerMetadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "holdfast.caSecret" . }}, {{ include "holdfast.tlsSecret" . }}]
    verbs: [get, list, watch, create, patch]
---
{{ include "holdfast.binding" (dict "root" . "kind" "Role" "name" $name "account" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ include "holdfast.name" . }}]
    verbs: [get, list, watch, patch]
---
{{ include "holdfast.binding" (dict "root" . "kind" "ClusterRole" "name" $name "account" $name) }}
{{- end }}
{{- end }}
