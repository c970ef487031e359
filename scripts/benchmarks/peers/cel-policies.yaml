# The two DaemonSet rules as the API server's own CEL policies, for the namespace cel.
# They need Kubernetes 1.34 with the MutatingAdmissionPolicy gate on.
# (a) Add the catch-all toleration. JSONPatch, because apply configurations may not touch atomic lists.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: catch-all-toleration}
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [daemonsets]}
  matchConditions:
    - name: missing
      expression: >-
        !object.spec.template.spec.?tolerations.orValue([]).exists(t,
          t.?operator.orValue('') == 'Exists' && t.?key.orValue('') == '' && t.?effect.orValue('') == '')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          has(object.spec.template.spec.tolerations)
          ? [JSONPatch{op: 'add', path: '/spec/template/spec/tolerations/-', value: {'operator': 'Exists'}}]
          : [JSONPatch{op: 'add', path: '/spec/template/spec/tolerations', value: [{'operator': 'Exists'}]}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: catch-all-toleration}
spec:
  policyName: catch-all-toleration
  matchResources:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: cel}}
---
# (b) CEL cannot follow an ownerReference. Instead every Agent in the namespace is a parameter, and the
# policy runs once for each, skipping those that are not the owner. One policy and binding per owner kind.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owner-node-selector}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: example.com/v1, kind: Agent}
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [daemonsets]}
  matchConditions:
    - name: is-owner
      expression: params != null && object.metadata.?ownerReferences.orValue([]).exists(o, o.uid == params.metadata.uid)
    - name: not-being-deleted
      expression: '!has(object.metadata.deletionTimestamp)'
  validations:
    - expression: object.spec.template.spec.?nodeSelector.orValue({}) == params.?spec.?nodeSelector.orValue({})
      messageExpression: "'nodeSelector differs from spec.nodeSelector of Agent ' + params.metadata.name"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: owner-node-selector}
spec:
  policyName: owner-node-selector
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  matchResources:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: cel}}
