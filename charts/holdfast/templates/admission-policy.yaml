{{- /*
These run inside the API server, ahead of the webhooks, and so also while Holdfast is down. They only
put back what a write drops, since that would restart the pods. policy/rules/toleration/ledger.h has
the other half of the trace in `status`, and policy/rules/toleration/fence.h of the mark in `values`.
*/}}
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
  name: {{ $name }}-tolerations
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [daemonsets], operations: [UPDATE]}
  matchConditions:
    - name: has-additions
      expression: oldObject.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue()
    - name: no-undo
      expression: object.metadata.?annotations[?'holdfast.dev/undo'].orValue('') != 'toleration'
    - name: no-fix-or-repair
      expression: >-
        request.userInfo.username != '{{ include "holdfast.controllerUser" . }}' &&
        !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'holdfast-fix')
    - name: no-other-note
      expression: >-
        !object.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue() ||
        object.metadata.annotations['holdfast.dev/added-tolerations'] ==
        oldObject.metadata.?annotations[?'holdfast.dev/added-tolerations'].orValue('')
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
  mutations:
    # A write that drops the note has replaced the whole object. It takes back no undo, and forgets
    # no withdrawn list. The next mutation restores a note that lists something.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue() ? [] :
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          (oldObject.metadata.annotations['holdfast.dev/added-tolerations'] == '[]' ?
          ['withdrawn-tolerations', 'added-tolerations', 'undo'] : ['withdrawn-tolerations'])
          .filter(key, ('holdfast.dev/' + key) in oldObject.metadata.annotations &&
          !object.metadata.?annotations[?('holdfast.dev/' + key)].hasValue())
          .map(key, JSONPatch{op: 'add', path: '/metadata/annotations/holdfast.dev~1' + key,
          value: oldObject.metadata.annotations['holdfast.dev/' + key]})
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.dropped) + size(variables.fence) == 0 ? [] :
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
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          (object.metadata.?annotations[?'holdfast.dev/added-tolerations'].hasValue() ? [] :
          [JSONPatch{op: 'add', path: '/metadata/annotations/holdfast.dev~1added-tolerations', value: variables.droppedText}]) +
          [JSONPatch{op: 'add', path: '/status/conditions',
          value: [{'type': 'holdfast.dev/Added', 'status': 'True', 'reason': 'Policy', 'message': string(variables.droppedText)}]}]
---
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}-rollout
  labels:
    {{- include "holdfast.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], resources: [daemonsets, deployments, statefulsets], operations: [UPDATE]}
  matchConditions:
    - name: drops-the-mark
      expression: >-
        oldObject.spec.template.?metadata.?annotations[?'holdfast.dev/rollout-digest'].hasValue() &&
        !object.spec.template.?metadata.?annotations[?'holdfast.dev/rollout-digest'].hasValue()
    - name: not-exempt
      expression: >-
        !object.metadata.?annotations[?'holdfast.dev/ignore'].orValue('').matches('(^|[,\\s])rollout($|[,\\s])')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (has(object.spec.template.metadata.annotations) ? [] :
          [JSONPatch{op: 'add', path: '/spec/template/metadata/annotations', value: {}}]) +
          [JSONPatch{op: 'add', path: '/spec/template/metadata/annotations/holdfast.dev~1rollout-digest',
          value: oldObject.spec.template.metadata.annotations['holdfast.dev/rollout-digest']}]
{{- range list "tolerations" "rollout" }}
---
apiVersion: {{ $api }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}-{{ . }}
  labels:
    {{- include "holdfast.labels" $ | nindent 4 }}
spec:
  policyName: {{ $name }}-{{ . }}
{{- end }}
{{- end }}
