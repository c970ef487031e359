shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1}
  - &agent {apiVersion: example.com/v1, kind: Agent, metadata: {name: main, uid: u1}}
  - &map {apiVersion: v1, kind: ConfigMap, name: map, uid: u2}
  - &managed {app.kubernetes.io/managed-by: agent-operator}
  - &pods {resources: [pods], verbs: [get]}
  - &role {kind: Role, metadata: {name: agent, labels: *managed}, rules: [*pods]}
  - &named {kind: Role, metadata: {name: agent}, rules: [*pods]}
  - &profile {name: agent, rbac: {names: [agent], recordAnnotation: record}}
  - &config {operators: [*profile]}
  - &aggregating {clusterRoleSelectors: [{matchLabels: {a: b}}]}
  - &rules {"f:rules": {}}
  - &mark {"f:metadata": {"f:labels": {".": {}, "f:team": {}, "f:app.kubernetes.io/managed-by": {}}}}
  - &marked {manager: operator, fieldsV1: *mark}
  - &edited {manager: kubectl-edit, fieldsV1: *rules}
  - &audit {stage: audit, config: *config}

cases:
  - name: a manager's name may end in Operator
    old: {kind: Role, metadata: {name: a, labels: {none: null, app.kubernetes.io/managed-by: AgentOperator}}}
    result: denied
    says: this would delete it, but it is managed by AgentOperator;
  - name: an edit that keeps its owner, and drops one of Kubernetes' own, passes
    old: {kind: Role, metadata: {name: a, ownerReferences: [*map, *ref]}}
    object: {kind: Role, metadata: {name: a, ownerReferences: [*ref]}}
    result: allowed
  - name: swapping its owner for another is denied
    old: {kind: Role, metadata: {name: a, ownerReferences: [*ref]}}
    object: {kind: Role, metadata: {name: a, ownerReferences: [*map]}}
    result: denied
    says: >-
      Role scan/a: ownerReferences would lose
      {"apiVersion":"example.com/v1","kind":"Agent","name":"main","uid":"u1"}, but it is managed by
      Agent main; make the change there, or grant rights in a role and binding of your own.
  - name: a role is not a workload, whatever it holds
    old: &odd {<<: *role, spec: {template: {spec: {}}}}
    object: {<<: *odd, rules: []}
    result: denied
    says: rules would be left empty instead of [{"resources":["pods"],"verbs":["get"]}]
  - name: a label with another value does not select it
    config: {operators: [{name: agent, rbac: {labels: {app: agent}}}]}
    old: {kind: Role, metadata: {name: a, labels: {app: other}}}
    result: allowed
  - name: one living owner among several is enough to keep it
    old: {kind: Role, metadata: {name: a, ownerReferences: [*map, *ref, {<<: *ref, name: gone}]}}
    related: [*agent]
    result: denied
    says: this would delete it, but it is managed by Agent main;
  - name: OLM's other labels are marks too
    old: {kind: Role, metadata: {name: a, labels: {olm.owner: a, olm.owner.kind: A}}}
    object: {kind: Role, metadata: {name: a, labels: {olm.owner: a}}}
    result: denied
    says: label "olm.owner.kind" would be absent instead of "A"
  - name: so are a profile's
    config: {operators: [{name: agent, rbac: {labels: {app: agent}}}]}
    old: {kind: Role, metadata: {name: a, labels: {app: agent, team: a}}}
    object: {kind: Role, metadata: {name: a}}
    result: denied
    says: label "app" would be absent instead of "agent"
    paths: [/metadata/labels/app]
  - name: with no profile, other labels may go
    old: {kind: Role, metadata: {name: a, labels: {<<: *managed, team: a}}}
    object: {kind: Role, metadata: {name: a, labels: *managed}}
    result: allowed
  - name: an OLM owner with no namespace cannot be shown to be gone
    old: {kind: Role, metadata: {name: a, labels: {olm.owner: a, olm.owner.kind: A}}}
    result: denied
    says: this would delete it, but it is managed by a;
  - name: nor can one with no name
    old: {kind: Role, metadata: {name: a, labels: {olm.owner: "", olm.owner.kind: A, olm.owner.namespace: a}}}
    result: denied
    says: this would delete it, but it is managed by olm.owner;
  - name: nor can a writer that is a whole namespace
    config: {operators: [{<<: *profile, writers: ["!bob", "system:serviceaccount:scan:*"]}]}
    old: *named
    result: denied
    says: this would delete it, but it is managed by agent;
  - name: nor one that is every ServiceAccount
    config: {operators: [{<<: *profile, writers: ["system:serviceaccount:*"]}]}
    old: *named
    result: denied
    says: this would delete it, but it is managed by agent;
  - name: a writer that is gone from its one namespace frees its leftovers
    config: {operators: [{<<: *profile, writers: ["system:serviceaccount:scan:operator"]}]}
    old: *named
    related: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator, namespace: other}}]
    result: allowed
  - name: one that lives in any namespace does not
    config: {operators: [{<<: *profile, writers: ["system:serviceaccount:*:operator"]}]}
    old: *named
    related: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator, namespace: other}}]
    result: denied
    says: this would delete it, but it is managed by agent;
  - name: a profile that names no writers lets automation through
    config: *config
    user: system:serviceaccount:ci:deploy
    old: *named
    result: allowed
  - name: a user's profile denies other automation, its writer gone or not
    config: {operators: [{<<: *profile, writers: ["system:serviceaccount:scan:operator"]}]}
    user: system:serviceaccount:ci:deploy
    old: *named
    object: {<<: *named, rules: []}
    result: denied
    says: managed by agent; make the change there, or add this writer to the profile's writers
  - name: deleting an unmanaged role asks the cluster nothing
    old: *named
    unreadable: true
    result: allowed
  - name: automation's edit passes with a warning while a built-in profile's operator is unknown
    user: system:serviceaccount:ci:deploy
    old: &provisioner {kind: ClusterRole, metadata: {name: a, labels: {k8s-app: hostpath-provisioner}}, rules: [*pods]}
    object: {<<: *provisioner, rules: []}
    unreadable: true
    result: unknown
    says: >-
      ClusterRole a: it is managed by hostpath-provisioner-operator, but its change is not checked,
      because ServiceAccount hostpath-provisioner-operator is unknown (timed out)
  - name: so does a deletion while the namespace is unknown
    old: *role
    unreadable: true
    result: unknown
    says: its deletion is not checked, because Namespace scan is unknown (timed out)
  - name: a changed aggregationRule is shown whole
    old: {<<: *role, aggregationRule: *aggregating}
    object: {<<: *role, aggregationRule: {clusterRoleSelectors: [{}]}}
    result: denied
    says: >-
      Role scan/agent: aggregationRule would be left {"clusterRoleSelectors":[{}]} instead of
      {"clusterRoleSelectors":[{"matchLabels":{"a":"b"}}]}, but it is managed by agent-operator;
      make the change there, or grant rights in a role and binding of your own.
  - name: a misspelt exemption gets a warning
    object: {kind: Role, metadata: {name: a, annotations: {holdfast.dev/ignore: rback}}}
    result: warned
    says: 'Role scan/a: holdfast.dev/ignore names "rback", which is no rule; the nearest is "rbac"'

  - name: an audit passes over what nobody manages
    stage: audit
    object: {<<: *named, metadata: {name: a, managedFields: [*edited]}}
    observed: {rules: []}
    result: clean
  - name: what differs from the baseline is restored
    stage: audit
    object: {<<: *role, rules: [], subjects: [{name: mallory}]}
    observed: {rules: [*pods]}
    result: violation
    says: >-
      Role scan/agent: rules differs from what its operator last wrote: it is left empty instead of
      [{"resources":["pods"],"verbs":["get"]}]; restart the operator behind agent-operator, so that
      it writes the object again
    paths: [/rules, /subjects]
    repairs: true
  - name: what equals the baseline is clean, whoever wrote it
    stage: audit
    object: {<<: *role, metadata: {name: a, labels: *managed, managedFields: [*marked, *edited]}}
    observed: {rules: [*pods]}
    result: clean
  - name: aggregated rules are not drift, but their selector is
    stage: audit
    object: {<<: *role, aggregationRule: *aggregating}
    observed: {aggregationRule: {clusterRoleSelectors: [{matchLabels: {other: label}}]}}
    result: violation
    says: >-
      aggregationRule differs from what its operator last wrote: it is left
      {"clusterRoleSelectors":[{"matchLabels":{"a":"b"}}]} instead of
      {"clusterRoleSelectors":[{"matchLabels":{"other":"label"}}]}
    paths: [/aggregationRule]
    repairs: true
  - name: rules that came with an added aggregationRule are drift
    stage: audit
    object: {<<: *role, aggregationRule: *aggregating}
    observed: {}
    result: violation
    says: >-
      rules differs from what its operator last wrote: it is left with an extra
      [{"resources":["pods"],"verbs":["get"]}]
    paths: [/rules, /aggregationRule]
    repairs: true
  - name: the operator's record finds drift, and never restores
    <<: *audit
    object: {<<: *named, metadata: {name: agent, annotations: {record: '{"rules": []}'}, managedFields: [*edited]}}
    result: violation
    says: >-
      Role scan/agent: rules differs from the operator's own record: it is left with an extra
      [{"resources":["pods"],"verbs":["get"]}]; restart the operator behind agent, so that it writes
      the object again
    paths: [/rules]
  - name: drift from both the baseline and the record is one finding
    <<: *audit
    object: {<<: *named, metadata: {name: agent, annotations: {record: '{}'}}}
    observed: {}
    result: violation
    says: >-
      rules differs from what its operator last wrote: it is left with an extra
      [{"resources":["pods"],"verbs":["get"]}]
    paths: [/rules]
    repairs: true
  - name: a record that is not JSON is unknown
    <<: *audit
    object: {<<: *named, metadata: {name: agent, annotations: {record: '{'}}}
    result: unknown
    says: 'the operator''s record in record is unreadable: invalid JSON'
  - name: so is one that is not an object
    <<: *audit
    object: {<<: *named, metadata: {name: agent, annotations: {record: '[]'}}}
    result: unknown
    says: 'Role scan/agent: the operator''s record in record is unreadable: it is not a JSON object'
  - name: an edit by hand of what an operator marked is drift
    stage: audit
    object: {<<: *role, metadata: {name: a, labels: *managed, managedFields: [*edited, *marked]}}
    result: violation
    says: >-
      Role scan/a: rules was set to [{"resources":["pods"],"verbs":["get"]}] by hand, with
      kubectl-edit; restart the operator behind agent-operator, so that it writes the object again
  - name: an ownerReference is such a mark
    stage: audit
    object: {kind: Role, metadata: {name: a, ownerReferences: [*ref], managedFields: [*edited, {manager: operator, fieldsV1: {"f:metadata": {"f:ownerReferences": {".": {}}}}}]}}
    result: violation
    says: rules was set to empty
  - name: a field that the operator also holds is not
    stage: audit
    object: {<<: *role, metadata: {name: a, labels: *managed, managedFields: [*marked, *edited, {manager: operator, fieldsV1: *rules}]}}
    result: clean
  - name: what kubectl installed is kubectl's
    <<: *audit
    object: {<<: *named, metadata: {name: agent, managedFields: [{manager: kubectl-create, fieldsV1: *rules}]}}
    result: clean
  - name: so is what kubectl installed and then upgraded
    stage: audit
    object: {<<: *role, metadata: {name: a, labels: *managed, managedFields: [{manager: kubectl-create, fieldsV1: *mark}, &applied {manager: kubectl-client-side-apply, fieldsV1: *rules}]}}
    result: clean
  - name: but not what it applied over an operator's
    stage: audit
    object: {<<: *role, metadata: {name: a, labels: *managed, managedFields: [*marked, *applied]}}
    result: violation
    says: rules was set to [{"resources":["pods"],"verbs":["get"]}] by hand, with kubectl-client-side-apply
  - name: the guard label names no operator
    stage: audit
    object: {<<: *role, metadata: {name: a, labels: {holdfast.dev/managed-by: a}, managedFields: [*edited, {manager: helm, fieldsV1: {"f:metadata": {"f:labels": {"f:holdfast.dev/managed-by": {}}}}}]}}
    result: clean
  - name: a profile that names the role vouches against kubectl edit
    <<: *audit
    object: {<<: *named, metadata: {name: agent, managedFields: [*edited]}}
    result: violation
    says: rules was set to [{"resources":["pods"],"verbs":["get"]}] by hand, with kubectl-edit
  - name: and against kubectl patch
    <<: *audit
    object: {<<: *named, metadata: {name: agent, managedFields: [{manager: kubectl-patch, fieldsV1: *rules}]}}
    result: violation
    says: rules was set to [{"resources":["pods"],"verbs":["get"]}] by hand, with kubectl-patch
  - name: and against kubectl replace
    <<: *audit
    object: {<<: *named, metadata: {name: agent, managedFields: [{manager: kubectl-replace, fieldsV1: *rules}]}}
    result: violation
    says: rules was set to [{"resources":["pods"],"verbs":["get"]}] by hand, with kubectl-replace
  - name: one that selects by label does not
    stage: audit
    config: {operators: [{name: agent, rbac: {labels: {app: agent}}}]}
    object: {<<: *named, metadata: {name: a, labels: {app: agent}, managedFields: [*edited]}}
    result: clean

  - name: a deleted role that its operator still seems to want is drift
    stage: deleted
    config: *config
    object: *named
    result: violation
    says: "Role scan/agent: it was deleted, but agent still seems to want it; restart that operator, so that it writes the object again"
  - name: a deletion is unknown while its namespace is
    stage: deleted
    config: *config
    object: *named
    unreadable: true
    result: unknown
    says: "Role scan/agent: it was deleted, and Namespace scan is unknown (timed out)"
  - name: without a profile or an owner, a deletion is the operator's own
    stage: deleted
    object: *role
    result: clean
