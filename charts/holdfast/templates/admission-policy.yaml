{{- /*
This runs inside the API server, ahead of the webhooks, and so also while Holdfast is down. It only
puts back what a write drops, since that would restart the pods. policy/rules/toleration/ledger.h has
the other half of the trace in `status`, and policy/rules/toleration/fence.h of the mark in `values`.
The API server converts both objects anew for each policy and each mutation, so there is one of each.
*/}}

{{- /* CEL for a write that may drop some of a DaemonSet's additions, and is no undo, fix or repair. */}}
{{- define "holdfast.dropsAdditions" -}}
oldObject.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue() && request.kind.kind == 'DaemonSet' &&
(!object.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue() ||
object.metadata.annotations['holdfast.dev/added-tolerations'] == oldObject.metadata.annotations['holdfast.dev/added-tolerations'] &&
(object.spec.template.spec.?tolerations != oldObject.spec.template.spec.?tolerations ||
object.spec.template.spec.?affinity != oldObject.spec.template.spec.?affinity)) &&
object.metadata.?annotations[?'holdfast.dev/undo'].orValue('') != 'toleration' &&
request.userInfo.username != '{{ include "holdfast.controllerUser" . }}' &&
!(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'holdfast-fix')
{{- end }}

{{- define "holdfast.dropsRolloutMark" -}}
oldObject.spec.template.?metadata.?annotations[?'holdfast.dev/rollout-digest'].hasValue() &&
!object.spec.template.?metadata.?annotations[?'holdfast.dev/rollout-digest'].hasValue() &&
!object.metadata.?annotations[?'holdfast.dev/ignore'].orValue('').matches('(^|[,\\s])rollout($|[,\\s])')
{{- end }}

{{- $api := "" }}
{{- range list "v1alpha1" "v1beta1" "v1" }}
  {{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}
    {{- $api = printf "admissionregistration.k8s.io/%s" . }}
  {{- end }}
{{- end }}
{{- if $api }}
{{- $name := include "holdfast.name" . }}
{{- $print := `'{' + (has(t.key) ? '"key":"' + t.key + '",' : '') + '"operator":"' + t.?operator.orValue('') + '"' + (has(t.value) ? ',"value":"' + t.value + '"' : '') + (has(t.effect) ? ',"effect":"' + t.effect + '"' : '') + '}'` }}
{{- $terms := "spec.template.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])" }}
{{- $isFence := "'added-by-holdfast' in e.?values.orValue([])" }}
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [daemonsets, deployments, statefulsets], operations: [UPDATE]}
  matchConditions:
    - name: drops-something
      expression: >-
        {{- include "holdfast.dropsAdditions" . | nindent 8 }} ||
        {{- include "holdfast.dropsRolloutMark" . | nindent 8 }}
  variables:
    - name: list
      expression: object.spec.template.spec.?tolerations.orValue([])
    - name: oldList
      expression: oldObject.spec.template.spec.?tolerations.orValue([])
    # CEL cannot parse the note, but it can print a toleration and look for that.
    - name: dropped
      expression: >-
        variables.oldList.filter(t, !has(t.tolerationSeconds) && !(t in variables.list) &&
        oldObject.metadata.annotations['holdfast.dev/added-tolerations'].contains({{ $print }}))
    - name: droppedText
      expression: >-
        '[' + variables.dropped.map(t, string({{ $print }})).join(',') + ']'
    - name: terms
      expression: object.{{ $terms }}
    - name: oldFences
      expression: >-
        oldObject.{{ $terms }}
        .map(term, term.?matchExpressions.orValue([]).filter(e, {{ $isFence }})).filter(f, size(f) > 0)
    # But for the labels that the pod now selects by, itself or with a fence that it has kept.
    - name: fence
      expression: >-
        size(variables.oldFences) == 0 ? [] : variables.oldFences[0].filter(e,
        !(e.key in object.spec.template.spec.?nodeSelector.orValue({})) &&
        !(size(variables.terms) > 0 && variables.terms.all(term, size(term) == 0 ||
        term.?matchExpressions.orValue([]).exists(own, own.key == e.key))))
    - name: fencedTerms
      expression: >-
        size(variables.terms) == 0 ? [dyn({'matchExpressions': variables.fence})] :
        variables.terms.map(term, size(term) == 0 ? dyn({}) : dyn({
        'matchExpressions': dyn(term.?matchExpressions.orValue([]) + variables.fence),
        'matchFields': dyn(term.?matchFields.orValue([]))}))
    - name: lacksNote
      expression: >-
        !object.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue()
    # A write that drops the note has replaced the whole object. It takes back no undo, and forgets
    # no withdrawn list. A note that lists something comes back with what it lists.
    - name: lostAnnotations
      expression: >-
        (!variables.lacksNote ? [] : oldObject.metadata.annotations['holdfast.dev/added-tolerations'] == '[]' ?
        ['withdrawn-tolerations', 'added-tolerations', 'undo'] : ['withdrawn-tolerations'])
        .filter(key, ('holdfast.dev/' + key) in oldObject.metadata.annotations &&
        !object.metadata.?annotations[?('holdfast.dev/' + key)].hasValue())
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (!({{ include "holdfast.dropsAdditions" . | indent 10 | trim }}) ? [] :
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          variables.lostAnnotations.map(key, JSONPatch{op: 'add', path: '/metadata/annotations/holdfast.dev~1' + key,
          value: oldObject.metadata.annotations['holdfast.dev/' + key]}) +
          (size(variables.dropped) + size(variables.fence) == 0 ? [] :
          (size(variables.dropped) == 0 ? [] : [JSONPatch{op: 'add', path: '/spec/template/spec/tolerations',
          value: variables.list == variables.oldList.filter(t, !(t in variables.dropped)) ?
          variables.oldList : variables.list + variables.dropped}]) +
          (size(variables.fence) == 0 ? [] :
          (has(object.spec.template.spec.affinity) ? [] :
          [JSONPatch{op: 'add', path: '/spec/template/spec/affinity', value: {}}]) +
          (object.spec.template.spec.?affinity.?nodeAffinity.hasValue() ? [] :
          [JSONPatch{op: 'add', path: '/spec/template/spec/affinity/nodeAffinity', value: {}}]) +
          [JSONPatch{op: 'add', path: '/spec/template/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution',
          value: {'nodeSelectorTerms': variables.fencedTerms}}]) +
          (!variables.lacksNote ? [] :
          [JSONPatch{op: 'add', path: '/metadata/annotations/holdfast.dev~1added-tolerations', value: variables.droppedText}]) +
          [JSONPatch{op: 'add', path: '/status/conditions',
          value: [{'type': 'holdfast.dev/Added', 'status': 'True', 'reason': 'Policy', 'message': string(variables.droppedText)}]}])) +
          (!({{ include "holdfast.dropsRolloutMark" . | indent 10 | trim }}) ? [] :
          (has(object.spec.template.metadata.annotations) ? [] :
          [JSONPatch{op: 'add', path: '/spec/template/metadata/annotations', value: {}}]) +
          [JSONPatch{op: 'add', path: '/spec/template/metadata/annotations/holdfast.dev~1rollout-digest',
          value: oldObject.spec.template.metadata.annotations['holdfast.dev/rollout-digest']}])
---
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
{{- end }}
