{{- if .Values.controller.enabled -}}
{{- $release := include "holdfast.name" . -}}
{{- $name := print $release "-audit" -}}
{{- $account := include "holdfast.controllerName" . -}}
{{- $config := .Values.config | default dict -}}
{{- $repairs := include "holdfast.repairedRules" . | fromJson -}}
{{- $rbacKinds := list "roles" "rolebindings" "clusterroles" "clusterrolebindings" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
rules:
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: {{ toJson $rbacKinds }}
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps, namespaces, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [get, list, watch]
  # Owners' other children.
  - apiGroups: [""]
    resources: [pods, services, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  {{- include "holdfast.ownerRules" (dict "root" . "verbs" (list "get" "list" "watch")) | trim | nindent 2 }}
  {{- /* Values that are reused from a release without this key lack it. */}}
  {{- if dig "readCustomResources" true .Values.controller }}
  {{- with include "holdfast.customGroupRules" . | trim }}{{ nindent 2 . }}{{ end }}
  {{- end }}
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [wgpolicyk8s.io]
    resources: [policyreports, clusterpolicyreports]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [openreports.io]
    resources: [reports, clusterreports]
    verbs: [list, watch, create, patch, delete]
  {{- if $repairs }}
  - apiGroups: [apps]
    resources: [daemonsets{{ if or (omit $repairs "toleration" "placement") (and $repairs.placement (include "holdfast.placesAnyKind" .)) }}, deployments, statefulsets{{ end }}]
    verbs: [patch]
  {{- if or (omit $repairs "toleration" "placement" "rbac") (and $repairs.placement (include "holdfast.placesAnyKind" .)) }}
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [patch]
  {{- end }}
  {{- end }}
  {{- if and $repairs.rbac .Values.repair.restoreNames }}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: {{ toJson $rbacKinds }}
    resourceNames: {{ toJson .Values.repair.restoreNames }}
    verbs: [create, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    resourceNames: {{ toJson .Values.repair.restoreNames }}
    verbs: [escalate, bind]
  {{- end }}
---
{{ include "holdfast.binding" (dict "root" . "kind" "ClusterRole" "name" $name "account" $account) }}
---
{{ include "holdfast.binding" (dict "root" . "kind" "ClusterRole" "name" (print $name "-view") "role" "view" "account" $account) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  # By name, so that it cannot change its own config.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ range until 64 }}{{ printf "%s-state-%02d" $release . }}, {{ end }}]
    verbs: [update]
  {{- if $config.secretNamespaces }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $release }}-digest-key]
    verbs: [get, create, patch, update]
  {{- end }}
---
{{ include "holdfast.binding" (dict "root" . "kind" "Role" "name" $name "account" $account) }}
{{- range $config.secretNamespaces | default list | uniq }}
{{- if or (not (regexMatch "^[a-z0-9-]+$" .)) (eq . $.Release.Namespace) }}
  {{- fail (printf "config.secretNamespaces: %q must be the plain name of a namespace other than Holdfast's own" .) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "holdfast.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels:
    {{- include "holdfast.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
