{{- $name := include "holdfast.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "holdfast.clusterMetadata" . | nindent 2 }}
rules:
  # Is the namespace terminating? Is the operator that wrote this RBAC still installed?
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [get]
  {{- include "holdfast.ownerRules" . | trim | nindent 2 }}
{{- /* OLM and many operators add their kinds to view, which has no Secrets. */}}
{{- range $binding, $role := dict $name $name (printf "%s-view" $name) "view" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $binding }}
  labels:
    {{- include "holdfast.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
