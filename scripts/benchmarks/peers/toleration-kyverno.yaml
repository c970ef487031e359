# The rule `toleration` as Kyverno's users write it, for manifests with no nodes.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: catch-all-toleration
spec:
  rules:
    - name: has-the-catch-all
      match:
        any:
          - resources:
              kinds: [DaemonSet]
      validate:
        failureAction: Enforce
        message: it lacks the catch-all toleration
        deny:
          conditions:
            all:
              - key: "{{ length((request.object.spec.template.spec.tolerations || `[]`)[?operator == 'Exists' && !key && !effect]) }}"
                operator: Equals
                value: 0
