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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "holdfast.webhookMetadata" . | nindent 2 }}
webhooks:
  - name: validate.holdfast.dev
    rules:
      {{- include "holdfast.daemonSetRule" . | nindent 6 }}
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [roles, rolebindings, clusterroles, clusterrolebindings]
        operations: [UPDATE, DELETE]
    {{- include "holdfast.webhook" (dict "root" . "path" "/validate") | nindent 4 }}
