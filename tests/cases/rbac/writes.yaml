shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &operator system:serviceaccount:scan:operator
  - &managed {app.kubernetes.io/managed-by: agent-operator}
  - &nodes {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - &pods {apiGroups: [""], resources: [pods], verbs: [get]}

cases:
  - name: emptied role is denied
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: []}
    result: denied
    says: >-
      ClusterRole agent: rules would be left empty instead of
      [{"apiGroups":[""],"resources":["nodes"],"verbs":["get","list"]}], but it is managed by
      hostpath-provisioner-operator; make the change there, or grant rights in a role and binding of
      your own.
    paths: [/rules]
  - name: its own operator may empty it
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: []}
    result: allowed
    user: system:serviceaccount:storage:hostpath-provisioner-operator
  - name: a built-in profile whose operator is not installed lets automation through
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: []}
    user: *operator
    result: allowed
  - name: named writers shut other automation out
    related: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: hostpath-provisioner-operator, namespace: storage}}]
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: []}
    result: denied
    says: >-
      ClusterRole agent: rules would be left empty instead of
      [{"apiGroups":[""],"resources":["nodes"],"verbs":["get","list"]}], but it is managed by
      hostpath-provisioner-operator; make the change there, or add this writer to the profile's
      writers.
    user: *operator
  - name: named writers do not shut Kubernetes out
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: []}
    result: skipped
    user: system:serviceaccount:kube-system:clusterrole-aggregation-controller
  - name: a managed-by operator label guards
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: []}
    result: denied
    says: but it is managed by agent-operator;
  - name: automation passes where no writers are named
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: []}
    result: allowed
    user: *operator
  - name: Helm is no operator
    old: {kind: ClusterRole, metadata: {name: agent, labels: {app.kubernetes.io/managed-by: Helm}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {app.kubernetes.io/managed-by: Helm}}, rules: []}
    result: allowed
  - name: an unmarked role is free
    old: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}, rules: []}
    result: allowed
  - name: the OLM label guards
    old: {kind: ClusterRole, metadata: {name: agent, labels: {olm.owner: agent.v1}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {olm.owner: agent.v1}}, rules: []}
    result: denied
    says: but it is managed by agent.v1;
  - name: anyone can guard a role
    old: {kind: ClusterRole, metadata: {name: agent, labels: {holdfast.dev/managed-by: platform-team}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {holdfast.dev/managed-by: platform-team}}, rules: []}
    result: denied
    says: >-
      ClusterRole agent: rules would be left empty instead of
      [{"apiGroups":[""],"resources":["nodes"],"verbs":["get","list"]}], but it is managed by
      platform-team; its label holdfast.dev/managed-by guards it against edits by hand.
  - name: a custom owner guards
    old: {kind: ClusterRole, metadata: {name: agent, ownerReferences: [*ref]}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, ownerReferences: [*ref]}, rules: []}
    result: denied
    says: but it is managed by Agent main;
  - name: a built-in owner does not
    old: {kind: ClusterRole, metadata: {name: agent, ownerReferences: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: r, uid: u3}]}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, ownerReferences: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: r, uid: u3}]}, rules: []}
    result: allowed
  - name: a profile selects by name
    old: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}, rules: []}
    result: denied
    says: but it is managed by mine;
    config: {operators: [{name: mine, rbac: {names: ["ag*"]}}]}
  - name: a profile excludes by name
    old: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}, rules: []}
    result: allowed
    config: {operators: [{name: mine, rbac: {names: ["*", "!agent"]}}]}
  - name: a profile needs all of its labels
    old: {kind: ClusterRole, metadata: {name: agent, labels: {a: b}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {a: b}}, rules: []}
    result: allowed
    config: {operators: [{name: mine, rbac: {labels: {a: b, c: d}}}]}
  - name: a profile replaces the built-in of its name
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: []}
    result: allowed
    config: {operators: [{name: hostpath-provisioner-operator}]}
  - name: break-glass passes
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: []}
    result: break_glass
    says: 'allowed by break-glass: ClusterRole agent: rules would be left empty'
    groups: ["holdfast:break-glass"]
  - name: warn mode only warns
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: []}
    result: warned
    says: rules would be left empty instead of [{"apiGroups":[""],"resources":["nodes"],"verbs":["get","list"]}]
    config: {rules: {rbac: {mode: warn}}}
  - name: the annotation exempts once it is there
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed, annotations: {holdfast.dev/ignore: rbac}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed, annotations: {holdfast.dev/ignore: rbac}}, rules: []}
    result: skipped
  - name: creating passes
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    result: allowed
  - name: an added rule is denied
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes, *pods]}
    result: denied
    says: >-
      ClusterRole agent: rules would be left with an extra
      [{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}], but it is managed by
      agent-operator; make the change there, or grant rights in a role and binding of your own.
  - name: a removed rule is denied
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes, *pods]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    result: denied
    says: >-
      ClusterRole agent: rules would be left without
      [{"apiGroups":[""],"resources":["pods"],"verbs":["get"]}], but it is managed by
      agent-operator; make the change there, or grant rights in a role and binding of your own.
  - name: a narrowed rule is denied
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [{<<: *nodes, verbs: [get]}]}
    result: denied
    says: >-
      ClusterRole agent: rules would be left with
      [{"apiGroups":[""],"resources":["nodes"],"verbs":["get"]}] instead of
      [{"apiGroups":[""],"resources":["nodes"],"verbs":["get","list"]}], but it is managed by
      agent-operator; make the change there, or grant rights in a role and binding of your own.
  - name: reordering passes
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes, *pods]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*pods, {<<: *nodes, verbs: [list, get]}]}
    result: allowed
  - name: null and empty are alike
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: null}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: []}
    result: allowed
  - name: other labels and annotations pass
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {<<: *managed, team: a}, annotations: {note: hi}}, rules: [*nodes]}
    result: allowed
  - name: emptied subjects are denied
    old: {kind: ClusterRoleBinding, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, subjects: [{kind: ServiceAccount, name: agent, namespace: scan}]}
    object: {kind: ClusterRoleBinding, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}}
    result: denied
    says: subjects would be left empty instead of [{"kind":"ServiceAccount","name":"agent","namespace":"scan"}]
    paths: [/subjects]
  - name: a RoleBinding is guarded too
    old: {kind: RoleBinding, metadata: {name: agent, labels: *managed}, subjects: [{kind: ServiceAccount, name: agent, namespace: scan}]}
    object: {kind: RoleBinding, metadata: {name: agent, labels: *managed}, subjects: [{kind: User, name: bob}]}
    result: denied
    says: >-
      RoleBinding scan/agent: subjects would be left with [{"kind":"User","name":"bob"}] instead of
      [{"kind":"ServiceAccount","name":"agent","namespace":"scan"}]
  - name: the old object decides, so the mark cannot go
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    result: denied
    says: >-
      ClusterRole agent: label "app.kubernetes.io/managed-by" would be absent instead of
      "agent-operator", but it is managed by agent-operator; make the change there, or grant rights
      in a role and binding of your own.
    paths: [/metadata/labels/app.kubernetes.io~1managed-by]
  - name: a profile's label cannot go
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    result: denied
    says: label "k8s-app" would be absent instead of "hostpath-provisioner"
  - name: marking a role passes
    old: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: []}
    result: allowed
  - name: the owner cannot go
    old: {kind: ClusterRole, metadata: {name: agent, ownerReferences: [*ref]}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    result: denied
    says: >-
      ownerReferences would lose
      {"apiVersion":"example.com/v1","kind":"Agent","name":"main","uid":"u1","controller":true}
    paths: [/metadata/ownerReferences]
  - name: an aggregation label cannot come
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: {<<: *managed, rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [*nodes]}
    result: denied
    says: label "rbac.authorization.k8s.io/aggregate-to-view" would be "true" instead of absent
  - name: the aggregation rule cannot go
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}}
    result: denied
    says: aggregationRule would be left empty instead of {"clusterRoleSelectors":[{"matchLabels":{"a":"b"}}]}
    paths: [/aggregationRule]
  - name: an aggregated role's manifest can be reapplied
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}, rules: []}
    result: allowed
  - name: a slip cannot exempt itself
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent, labels: *managed, annotations: {holdfast.dev/ignore: rbac}}, rules: [*nodes]}
    result: denied
    says: >-
      ClusterRole agent: adding "rbac" to holdfast.dev/ignore would unguard it, but it is managed by
      agent-operator; make the change there, or grant rights in a role and binding of your own.
  - name: a terminating role is free
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed, deletionTimestamp: "2026-01-01T00:00:00Z"}, rules: [*nodes]}
    object: {kind: ClusterRole, metadata: {name: agent}}
    result: skipped
  - name: deleting is denied
    old: {kind: ClusterRole, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    result: denied
    says: >-
      ClusterRole agent: this would delete it, but it is managed by agent-operator; let its manager
      remove it, or break glass if that is already uninstalled.
  - name: the garbage collector may delete
    user: system:serviceaccount:kube-system:generic-garbage-collector
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    result: skipped
  - name: deleting is denied while the owner lives
    old: {kind: Role, metadata: {name: agent, ownerReferences: [*ref]}, rules: [*nodes]}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    result: denied
    says: this would delete it, but it is managed by Agent main;
  - name: a leftover of a missing owner may go
    old: {kind: Role, metadata: {name: agent, ownerReferences: [*ref]}, rules: [*nodes]}
    result: allowed
  - name: deleting with the owner unknown passes with a warning
    old: {kind: ClusterRole, metadata: {name: agent, ownerReferences: [*ref]}, rules: [*nodes]}
    unreadable: true
    result: unknown
    says: >-
      ClusterRole agent: it is managed by Agent main, but its deletion is not checked, because its
      owner Agent main is unknown (timed out)
  - name: deleting is denied while a writer lives
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    related: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: hostpath-provisioner-operator, namespace: storage}}]
    result: denied
    says: this would delete it, but it is managed by hostpath-provisioner-operator;
  - name: a leftover of missing writers may go
    old: {kind: ClusterRole, metadata: {name: agent, labels: {k8s-app: hostpath-provisioner}}, rules: [*nodes]}
    result: allowed
  - name: a writer that is no ServiceAccount is never gone
    config: {operators: [{name: mine, rbac: {names: [agent]}, writers: [bob, "system:serviceaccount:scan:*", "system:serviceaccount:scan:gone"]}]}
    old: {kind: ClusterRole, metadata: {name: agent}, rules: [*nodes]}
    result: denied
    says: this would delete it, but it is managed by mine;
  - name: deleting is denied while the OLM owner lives
    old: {kind: ClusterRole, metadata: {name: agent, labels: {olm.owner: agent.v1, olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: scan}}, rules: [*nodes]}
    related: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: agent.v1, namespace: scan}}]
    result: denied
    says: this would delete it, but it is managed by agent.v1;
  - name: a leftover of OLM may go
    old: {kind: ClusterRole, metadata: {name: agent, labels: {olm.owner: agent.v1, olm.owner.kind: ClusterServiceVersion, olm.owner.namespace: scan}}, rules: [*nodes]}
    result: allowed
  - name: deleting is denied in a living namespace
    old: {kind: Role, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    related: [{apiVersion: v1, kind: Namespace, metadata: {name: scan}}]
    result: denied
    says: this would delete it, but it is managed by agent-operator;
  - name: anything may go in a terminating namespace
    old: {kind: Role, metadata: {name: agent, labels: *managed}, rules: [*nodes]}
    related: [{apiVersion: v1, kind: Namespace, metadata: {name: scan, deletionTimestamp: "2026-01-01T00:00:00Z"}}]
    result: allowed
