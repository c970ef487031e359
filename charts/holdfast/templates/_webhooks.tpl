{{- define "holdfast.webhookMetadata" -}}
{{ include "holdfast.clusterMetadata" . }}
{{- $annotations := dict -}}
{{- /* The default is here too, since --reuse-values from an older chart does not bring it. */}}
{{- range $key, $value := dig "annotations" (dict "admissions.enforcer/disabled" "true") .Values.webhooks }}
  {{- if not (kindIs "invalid" $value) }}{{ $_ := set $annotations $key $value }}{{ end }}
{{- end }}
{{- if eq .Values.certificates.mode "certManager" }}
  {{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "holdfast.name" .)) }}
{{- end }}
{{- with $annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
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

{{/* What every webhook has. Takes root and path, and optionally optIn, failurePolicy and a condition. */}}
{{- define "holdfast.webhook" -}}
{{- $values := .root.Values -}}
{{- $name := include "holdfast.name" .root -}}
{{- $failurePolicy := .failurePolicy | default $values.webhooks.failurePolicy -}}
admissionReviewVersions: [v1]
sideEffects: None
matchPolicy: Equivalent
failurePolicy: {{ $failurePolicy }}
timeoutSeconds: {{ $values.webhooks.timeoutSeconds }}
clientConfig:
  {{- $isInjected := dig "annotations" "service.beta.openshift.io/inject-cabundle" "" $values.webhooks | toString | eq "true" }}
  {{- if and $isInjected (or $values.certificates.caBundle (ne $values.certificates.mode "existingSecret")) }}
  {{- fail "with OpenShift's inject-cabundle annotation, set certificates.mode=existingSecret and no certificates.caBundle: both would write the webhooks' caBundle" }}
  {{- end }}
  {{- if and (eq $values.certificates.mode "existingSecret") (not $isInjected) }}
  caBundle: {{ include "holdfast.caCertificate" (dict "name" "certificates.caBundle" "pem" $values.certificates.caBundle) | b64enc }}
  {{- end }}
  service:
    namespace: {{ .root.Release.Namespace | quote }}
    name: {{ $name }}
    port: {{ $values.service.port }}
    path: {{ .path }}
{{- $bySelector := ne ($values.webhooks.excludeBy | default "selector") "condition" }}
{{- if $bySelector }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ include "holdfast.excludedNamespaces" .root }}
    # AKS would add this itself, were it not for the default webhooks.annotations.
    - key: kubernetes.azure.com/managedby
      operator: NotIn
      values: [aks]
    {{- if .optIn }}
    - key: holdfast.dev/toleration
      operator: In
      values: [enabled]
    {{- end }}
{{- else if .optIn }}
{{- fail "webhooks.tolerationOptIn needs webhooks.excludeBy=selector; use config.overrides with namespaceLabels instead" }}
{{- end }}
{{- if or .condition (not $bySelector) (eq $failurePolicy "Fail") }}
matchConditions:
{{- end }}
{{- if not $bySelector }}
  - name: not-an-excluded-namespace
    expression: {{ printf "!has(request.namespace) || !(request.namespace in %s)" (include "holdfast.excludedNamespaces" .root) | quote }}
{{- end }}
{{- with .condition }}
  - name: can-matter
    expression: {{ quote . }}
{{- end }}
{{- if eq $failurePolicy "Fail" }}
  # These must work while Holdfast is down, and a namespaceSelector cannot say so.
  - name: not-a-kubernetes-controller
    expression: >-
      !(request.userInfo.username in [
      'system:apiserver',
      'system:kube-controller-manager',
      'system:serviceaccount:kube-system:generic-garbage-collector',
      'system:serviceaccount:kube-system:namespace-controller',
      'system:serviceaccount:kube-system:daemon-set-controller',
      'system:serviceaccount:kube-system:deployment-controller',
      'system:serviceaccount:kube-system:clusterrole-aggregation-controller'])
  - name: not-holdfasts-own-rights
    expression: >-
      !(request.kind.group == 'rbac.authorization.k8s.io' &&
      oldObject.metadata.name in ['{{ $name }}', '{{ $name }}-view', '{{ $name }}-audit', '{{ $name }}-audit-view', '{{ include "holdfast.controllerName" .root }}'])
{{- end }}
{{- end -}}

{{- define "holdfast.daemonSetRule" -}}
- apiGroups: [apps]
  apiVersions: [v1]
  resources: [daemonsets]
  operations: [CREATE, UPDATE]
{{- end -}}

{{/* CEL for a write that drops the rollout annotation, is of a DaemonSet with additions or an undo, is a repair or an audit's fix, or breaks glass. */}}
{{- define "holdfast.keepCondition" -}}
{{- $groups := list -}}
{{- range dig "breakGlassGroups" (list "holdfast:break-glass") (.Values.config | default dict) -}}
  {{- $groups = append $groups (ternary ".*" (regexQuoteMeta . | replace "\\*" ".*") (hasPrefix "!" .)) -}}
{{- end -}}
request.kind.group == 'apps' && has(oldObject.spec.template.metadata.annotations) && 'holdfast.dev/rollout-digest' in oldObject.spec.template.metadata.annotations && !(has(object.spec.template.metadata.annotations) && 'holdfast.dev/rollout-digest' in object.spec.template.metadata.annotations)
{{- print " || request.kind.kind == 'DaemonSet' && [object, oldObject].exists(o, has(o.metadata.annotations) && ('holdfast.dev/undo' in o.metadata.annotations || 'holdfast.dev/added-tolerations' in o.metadata.annotations))" }}
{{- print " || has(object.metadata.annotations) && 'holdfast.dev/unlock' in object.metadata.annotations" }}
{{- print " || has(request.options) && has(request.options.fieldManager) && request.options.fieldManager in ['holdfast', 'holdfast-fix']" }}
{{- with $groups }} || has(request.userInfo.groups) && request.userInfo.groups.exists(g, g.matches({{ printf "^(%s)$" (join "|" .) | toJson }})){{ end }}
{{- end -}}

{{/* Updates of the kinds whose profile links some field of theirs to a workload. */}}
{{- define "holdfast.placedOwnerRules" -}}
{{- range include "holdfast.profiles" . | fromJson }}
{{- if and (dig "owner" "group" "" .) (or .nodeSelector .tolerations .fields (include "holdfast.hasCertainLinks" .)) }}
- apiGroups: [{{ quote .owner.group }}]
  apiVersions: ["*"]
  resources: [{{ .owner.resource | default "*" | quote }}]
  operations: [UPDATE]
{{- end }}
{{- end }}
{{- end -}}

{{/* CEL for a write that makes an owned workload, changes its template, or exempts it. Scaling does none of these. */}}
{{- define "holdfast.templateCondition" -}}
{{- $exemption := "has(%[1]s.metadata.annotations) && 'holdfast.dev/ignore' in %[1]s.metadata.annotations ? %[1]s.metadata.annotations['holdfast.dev/ignore'] : ''" -}}
oldObject == null ? has(object.metadata.ownerReferences) : (has(object.metadata.ownerReferences) || has(oldObject.metadata.ownerReferences)) && (object.spec.template != oldObject.spec.template || ({{ printf $exemption "object" }}) != ({{ printf $exemption "oldObject" }}))
{{- end -}}

{{/* CEL for a person's write that adds a NoExecute taint. The config's `automation` can spare more users, but never bring a kubelet or a ServiceAccount here. */}}
{{- define "holdfast.taintCondition" -}}
{{- $programs := list "system:.*" "eks:.*" "aksService" -}}
{{- range get (.Values.config | default dict) "automation" | default list -}}
  {{- if not (hasPrefix "!" .) }}{{ $programs = append $programs (regexQuoteMeta . | replace "\\*" ".*") }}{{ end -}}
{{- end -}}
(request.userInfo.username == 'system:admin' || !request.userInfo.username.matches({{ printf "^(%s)$" (uniq $programs | join "|") | toJson }}))
{{- print " && has(object.spec.taints) && object.spec.taints.exists(t, t.effect == 'NoExecute' && !(has(oldObject.spec.taints) && oldObject.spec.taints.exists(o," }}
{{- print " o.key == t.key && o.effect == t.effect && (has(o.value) ? o.value : '') == (has(t.value) ? t.value : ''))))" }}
{{- end -}}
