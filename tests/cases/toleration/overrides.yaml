shared:
  - &agent
    metadata: {name: agent, labels: {app: agent}}
    spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}
  - &off {toleration: {mode: ignore}}
  - &sandbox [{apiVersion: v1, kind: Namespace, metadata: {name: scan, labels: {tier: sandbox}}}]

cases:
  - name: all that a match gives must hold
    config:
      overrides:
        - match: {namespaces: ["sc*"], namespaceLabels: {tier: sandbox}, kinds: [DaemonSet], names: [agent], labels: {app: agent}}
          rules: *off
    related: *sandbox
    object: *agent
    result: skipped
  - name: another namespace misses
    config: {overrides: [{match: {namespaces: ["*", "!scan"], names: [agent]}, rules: *off}]}
    object: *agent
    result: patched
  - name: another namespace label misses
    config: {overrides: [{match: {namespaceLabels: {tier: prod}}, rules: *off}]}
    related: *sandbox
    object: *agent
    result: patched
  - name: another kind misses
    config: {overrides: [{match: {kinds: [Deployment]}, rules: *off}]}
    object: *agent
    result: patched
  - name: another label misses
    config: {overrides: [{match: {labels: {app: other}}, rules: *off}]}
    object: *agent
    result: patched
  - name: an operator does not match what has no owner
    config: {overrides: [{match: {operators: [file-integrity-operator]}, rules: *off}]}
    object: *agent
    result: patched
  - name: an operator matches what its resource owns
    config: {overrides: [{match: {operators: [file-integrity-operator]}, rules: *off}]}
    object:
      metadata:
        name: aide-example
        ownerReferences: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, name: example, uid: u, controller: true}]
      spec: {template: {spec: {}}}
    result: skipped
  - name: labels that cannot be read only warn
    config: {overrides: [{match: {namespaceLabels: {tier: prod}}, rules: *off}]}
    unreadable: true
    object: *agent
    result: warned
    says: lacks the catch-all
  - name: one that has ended is gone
    config: {overrides: [{match: {names: [agent]}, rules: *off, until: "2020-01-01"}]}
    object: *agent
    result: patched
  - name: one that has yet to end holds
    config: {overrides: [{match: {names: [agent]}, rules: *off, until: "2999-01-01T12:00:00+02:00"}]}
    object: *agent
    result: skipped
  - name: the last wins, key by key
    config:
      overrides:
        - {match: {names: [agent]}, rules: {toleration: {mode: ignore, taints: [logging]}}}
        - {match: {namespaces: [scan]}, rules: {toleration: {mode: enforce}}}
    object: *agent
    result: patched
    patched: [{key: logging, operator: Exists}]
    says: without knowing the nodes
  - name: it can switch on a rule that is off
    config: {rules: *off, overrides: [{match: {names: [agent]}, rules: {toleration: {mode: enforce}}}]}
    object: *agent
    result: patched
