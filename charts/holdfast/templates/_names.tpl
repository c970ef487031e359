{{- define "holdfast.name" -}}
{{- $default := ternary .Release.Name (printf "%s-holdfast" .Release.Name) (contains "holdfast" .Release.Name) -}}
{{- .Values.fullnameOverride | default $default | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "holdfast.labels" -}}
{{ include "holdfast.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "holdfast.selector" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "holdfast.serverSelector" -}}
{{ include "holdfast.selector" . }}
app.kubernetes.io/component: server
{{- end -}}

{{- define "holdfast.controllerSelector" -}}
{{ include "holdfast.selector" . }}
app.kubernetes.io/component: controller
{{- end -}}

{{/* The metadata of a cluster-scoped object, and of a namespaced one. */}}
{{- define "holdfast.clusterMetadata" -}}
name: {{ include "holdfast.name" . }}
labels:
  {{- include "holdfast.labels" . | nindent 2 }}
{{- end -}}

{{- define "holdfast.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "holdfast.clusterMetadata" . }}
{{- end -}}

{{- define "holdfast.controllerName" -}}
{{- include "holdfast.name" . | trunc 52 | trimSuffix "-" }}-controller
{{- end -}}

{{- define "holdfast.controllerUser" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ include "holdfast.controllerName" . }}
{{- end -}}

{{- define "holdfast.controllerMetadata" -}}
namespace: {{ .Release.Namespace | quote }}
name: {{ include "holdfast.controllerName" . }}
labels:
  {{- include "holdfast.labels" . | nindent 2 }}
{{- end -}}

{{- define "holdfast.host" -}}
{{ include "holdfast.name" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* Binds a role to a ServiceAccount. Takes root, kind (the role's), name, account and maybe role. */}}
{{- define "holdfast.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  {{- if eq .kind "Role" }}
  namespace: {{ .root.Release.Namespace | quote }}
  {{- end }}
  name: {{ .name }}
  labels:
    {{- include "holdfast.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .role | default .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}
