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
  # Where would a toleration bring pods? Is the namespace terminating, or does an override match it?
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
    resources: [namespaces]
    verbs: [get, list, watch]
  # Would it take another pod's port or room there?
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Does the owner's schema have the field that a profile names?
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # Who would lose the rights of a role?
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, clusterrolebindings]
    verbs: [list]
  # Is system:admin a person, or the programs of a hosted OpenShift?
  - apiGroups: [config.openshift.io]
    resources: [infrastructures]
    verbs: [get]
  # Is the operator that wrote this RBAC still installed?
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [get]
  # The owners. Those of Kubernetes' own kinds are not watched.
  {{- include "holdfast.ownerRules" (dict "root" . "verbs" (list "get" "list" "watch") "builtInVerbs" (list "get")) | trim | nindent 2 }}
---
{{ include "holdfast.binding" (dict "root" . "kind" "ClusterRole" "name" $name "account" $name) }}
---
# OLM and many operators add their kinds to view, which has no Secrets.
{{ include "holdfast.binding" (dict "root" . "kind" "ClusterRole" "name" (print $name "-view") "role" "view" "account" $name) }}
{{- if include "holdfast.selfManaged" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ include "holdfast.tlsSecret" . }}]
    verbs: [get]
---
{{ include "holdfast.binding" (dict "root" . "kind" "Role" "name" $name "account" $name) }}
{{- end }}
