apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "holdfast.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: mutate.holdfast.dev
    reinvocationPolicy: IfNeeded
    rules:
      {{- include "holdfast.daemonSetRule" . | nindent 6 }}
    {{- include "holdfast.webhook" (dict "root" . "path" "/mutate" "optIn" .Values.webhooks.tolerationOptIn) | nindent 4 }}
  - name: keep.holdfast.dev
    reinvocationPolicy: IfNeeded
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        # Where the first webhook gets a DaemonSet, it does this one's work too.
        resources: [{{ if .Values.webhooks.tolerationOptIn }}daemonsets, {{ end }}deployments, statefulsets]
        operations: [UPDATE]
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [roles, rolebindings, clusterroles, clusterrolebindings]
        operations: [UPDATE]
    {{- include "holdfast.webhook" (dict "root" . "path" "/keep" "condition" (include "holdfast.keepCondition" .)) | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "holdfast.webhookMetadata" . | nindent 2 }}
webhooks:
  # It has no condition, which would slow every repeated apply by an operator to spare rare writes.
  - name: validate.holdfast.dev
    rules:
      {{- include "holdfast.daemonSetRule" . | nindent 6 }}
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [roles, rolebindings, clusterroles, clusterrolebindings]
        operations: [UPDATE, DELETE]
    {{- include "holdfast.webhook" (dict "root" . "path" "/validate") | nindent 4 }}
  - name: deployments.holdfast.dev
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets]
        operations: [{{ if include "holdfast.placesAnyKind" . }}CREATE, {{ end }}UPDATE]
    {{- $denies := or (not (empty (include "holdfast.placesAnyKind" .))) (has "enforce" (include "holdfast.ruleValues" (list . "rollout" "mode") | fromJsonArray)) }}
    {{- include "holdfast.webhook" (dict "root" . "path" "/validate" "condition" (include "holdfast.templateCondition" .) "failurePolicy" (ternary "" "Ignore" $denies)) | nindent 4 }}
  {{- with include "holdfast.placedOwnerRules" . | trim }}
  # This one only ever warns, so it never fails closed.
  - name: owners.holdfast.dev
    rules:
      {{- . | nindent 6 }}
    {{- $edited := "has(object.spec) != has(oldObject.spec) || has(object.spec) && object.spec != oldObject.spec" }}
    {{- include "holdfast.webhook" (dict "root" $ "path" "/validate" "failurePolicy" "Ignore" "condition" $edited) | nindent 4 }}
  {{- end }}
  {{- /* GKE Autopilot, for which excludeBy=condition is, may refuse a webhook on nodes. */}}
  {{- $isAutopilot := or (eq (.Values.webhooks.excludeBy | default "") "condition") (.Capabilities.APIVersions.Has "auto.gke.io/v1") }}
  {{- $toleration := get (get (.Values.config | default dict) "rules" | default dict) "toleration" | default dict }}
  {{- if not (or $isAutopilot (eq (get $toleration "mode") "ignore")) }}
  # It only ever warns, so it never fails closed.
  - name: taints.holdfast.dev
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        operations: [UPDATE]
    {{- include "holdfast.webhook" (dict "root" . "path" "/validate" "failurePolicy" "Ignore" "condition" (include "holdfast.taintCondition" .)) | nindent 4 }}
  {{- end }}
