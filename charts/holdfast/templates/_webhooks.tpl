{{- define "holdfast.webhookMetadata" -}}
{{ include "holdfast.clusterMetadata" . }}
{{- if eq .Values.certificates.mode "certManager" }}
annotations:
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "holdfast.name" . }}
{{- end }}
{{- end -}}

{{/*
The namespaces that the API server need not send. A selector takes only plain names, so the server
applies the patterns, and any name that a "!" pattern takes back.
*/}}
{{- define "holdfast.excludedNamespaces" -}}
{{- $patterns := dig "excludeNamespaces" (list "kube-system") (.Values.config | default dict) -}}
{{- $names := list -}}
{{- range $patterns -}}
  {{- if regexMatch "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$" . }}{{ $names = append $names . }}{{ end -}}
{{- end -}}
{{- range $patterns -}}
  {{- if hasPrefix "!" . -}}
    {{- $takenBack := printf "^%s$" (trimPrefix "!" . | regexQuoteMeta | replace "\\*" ".*") -}}
    {{- range $names -}}
      {{- if regexMatch $takenBack . }}{{ $names = without $names . }}{{ end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- append $names .Release.Namespace | uniq | sortAlpha | toJson -}}
{{- end -}}

{{/* What every webhook has. Takes root, path and, to ask for the namespace label, optIn. */}}
{{- define "holdfast.webhook" -}}
{{- $values := .root.Values -}}
{{- $name := include "holdfast.name" .root -}}
admissionReviewVersions: [v1]
sideEffects: None
matchPolicy: Equivalent
failurePolicy: {{ $values.webhooks.failurePolicy }}
timeoutSeconds: {{ $values.webhooks.timeoutSeconds }}
clientConfig:
  {{- if eq $values.certificates.mode "existingSecret" }}
  caBundle: {{ include "holdfast.caCertificate" (dict "name" "certificates.caBundle" "pem" $values.certificates.caBundle) | b64enc }}
  {{- end }}
  service:
    namespace: {{ .root.Release.Namespace | quote }}
    name: {{ $name }}
    port: {{ $values.service.port }}
    path: {{ .path }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ include "holdfast.excludedNamespaces" .root }}
    {{- if .optIn }}
    - key: holdfast.dev/toleration
      operator: In
      values: [enabled]
    {{- end }}
{{- if eq $values.webhooks.failurePolicy "Fail" }}
# These must work while Holdfast is down, and a namespaceSelector cannot say so.
matchConditions:
  - name: not-a-kubernetes-controller
    expression: >-
      !(request.userInfo.username in [
      'system:apiserver',
      'system:kube-controller-manager',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:kube-system:clusterrole-aggregation-controller'])
  - name: not-holdfasts-own-rights
    expression: >-
      !(request.kind.kind in ['ClusterRole', 'ClusterRoleBinding'] &&
      oldObject.metadata.name in ['{{ $name }}', '{{ $name }}-view', '{{ include "holdfast.controllerName" .root }}'])
{{- end }}
{{- end -}}

{{- define "holdfast.daemonSetRule" -}}
- apiGroups: [apps]
  apiVersions: [v1]
  resources: [daemonsets]
  operations: [CREATE, UPDATE]
{{- end -}}
