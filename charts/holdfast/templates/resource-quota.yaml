{{- if and (ne (toString .Values.priorityQuota) "false") (has .Values.priorityClassName (list "system-cluster-critical" "system-node-critical")) }}
# GKE admits a pod of a critical class only in a namespace that has a quota for that class.
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "holdfast.metadata" . | nindent 2 }}
spec:
  # It is there to permit, so it is too high to limit anything.
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ .Values.priorityClassName }}]
{{- end }}
