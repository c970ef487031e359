shared:
  - &by_db [{apiVersion: a.io/v1, kind: Database, name: main, controller: true}]
  - &as_main {template: {spec: {serviceAccountName: main}}}
  - &workload {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: main, namespace: scan, ownerReferences: *by_db}, spec: *as_main}
  - &rules [{apiGroups: [""], resources: [pods], verbs: [get, list]}]
  - &role {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r, namespace: scan}, rules: *rules}
  - &empty_role {<<: *role, rules: []}
  - &binding
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: main, namespace: scan}
    roleRef: {kind: Role, name: r}
    subjects: [{kind: ServiceAccount, name: main}]
  - &owned_binding {<<: *binding, metadata: {name: main, namespace: scan, ownerReferences: *by_db}}
  - &moved {<<: *workload, spec: {template: {spec: {serviceAccountName: cloud}}}}
  - &gitops system:serviceaccount:argocd:controller
  - &by_helm
    name: r
    labels: {app.kubernetes.io/managed-by: db-operator}
    annotations: {meta.helm.sh/release-name: db}
  - &guarded {<<: *role, metadata: {name: r, labels: {olm.owner: db}}}
  - &hosted
    {apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, status: {controlPlaneTopology: External}}

cases:
  - {name: rights in order, stage: audit, object: *workload, related: [*role, *binding], result: clean}
  - name: an empty role
    stage: audit
    object: *workload
    related: [*empty_role, *binding]
    result: violation
    says: it runs as ServiceAccount main, but RoleBinding scan/main gives that the Role r, which has no rules
  - name: a missing role
    stage: audit
    object: *workload
    related: [*binding]
    result: violation
    says: which does not exist
  - name: one that only some platforms have
    stage: audit
    object: *workload
    related: [{<<: *binding, roleRef: {kind: ClusterRole, name: "system:openshift:scc:privileged"}}]
    result: clean
  - name: a workload that is nobody's and no operator
    stage: audit
    object: {<<: *workload, metadata: {name: main}}
    related: [*empty_role, *binding]
    result: clean
  - name: an operator
    stage: audit
    object: {<<: *workload, metadata: {name: db-operator}}
    related: [*empty_role, *binding]
    result: violation
    says: has no rules
  - name: but not what was installed beside one
    stage: audit
    object: {<<: *workload, metadata: {name: prometheus-operator-grafana}}
    related: [*empty_role, *binding]
    result: clean
  - name: a binding with no subjects
    stage: audit
    object: *workload
    related: [*role, {<<: *binding, subjects: []}]
    result: violation
    says: RoleBinding scan/main, which seems to be for it, has no subjects
  - name: someone else's
    stage: audit
    object: *workload
    related: [*role, {<<: *binding, metadata: {name: mainframe, namespace: scan}, subjects: []}]
    result: clean
  - name: a binding that the pods have left behind
    stage: audit
    object: *moved
    related: [*role, *owned_binding]
    result: violation
    says: its owner's RoleBinding scan/main is still for main
  - name: unless their new account has rights of its own
    stage: audit
    object: *moved
    related:
      - *role
      - *owned_binding
      - {<<: *binding, metadata: {name: own, namespace: scan}, subjects: [{kind: ServiceAccount, name: cloud}]}
    result: clean
  - name: an account for jobs was not left behind
    stage: audit
    object: *moved
    related: [*role, {<<: *owned_binding, subjects: [{kind: ServiceAccount, name: main-backup}]}]
    result: clean

  - name: emptying a role names who loses what
    user: *gitops
    old: *role
    object: *empty_role
    related: [*binding, *workload]
    result: warned
    says: 'StatefulSet scan/main would lose the rights [{"apiGroups":[""],"resources":["pods"]'
  - name: narrowing it does not
    user: *gitops
    old: *role
    object: {<<: *role, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
    related: [*binding, *workload]
    result: allowed
  - name: dropping a subject does
    old: *binding
    object: {<<: *binding, subjects: []}
    related: [*workload]
    result: warned
    says: StatefulSet scan/main would lose the rights of Role r

  - name: a role that Helm installed may go, since Helm itself may be dropping it
    old: {<<: *role, metadata: *by_helm}
    related: [*binding, *workload]
    result: warned
    says: StatefulSet scan/main would lose the rights
  - name: so may one that Argo CD installed, which prunes under any identity
    user: arn:aws:sts::1:assumed-role/argocd/session
    old: {<<: *role, metadata: {<<: *by_helm, annotations: {argocd.argoproj.io/tracking-id: "db:x"}}}
    related: [*binding, *workload]
    result: warned
    says: StatefulSet scan/main would lose the rights
  - name: one that kubectl applied on the server stays while it is used
    old: &applied
      <<: *role
      metadata: {name: r, labels: {app.kubernetes.io/managed-by: db-operator}, managedFields: [{manager: kubectl}]}
    related: [*binding, *workload]
    result: denied
    says: delete it again once the workloads that use it are gone
  - name: and goes after that
    old: *applied
    related: [*binding]
    result: allowed
  - name: OLM upgrades a role that a built-in profile selects
    user: system:serviceaccount:olm:olm-operator-serviceaccount
    old: {<<: *role, metadata: &by_olm {name: r, labels: {k8s-app: hostpath-provisioner, olm.owner: hpp}}}
    object: {<<: *role, metadata: *by_olm, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
    related: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: hostpath-provisioner-operator, namespace: scan}}]
    result: allowed

  - name: system:admin is a program on hosted OpenShift
    user: system:admin
    old: *guarded
    object: {<<: *guarded, rules: []}
    related: [*hosted]
    result: allowed
  - name: and a person on any other
    user: system:admin
    old: *guarded
    object: {<<: *guarded, rules: []}
    related: [{<<: *hosted, status: {controlPlaneTopology: HighlyAvailable}}]
    result: denied
    says: kubectl annotate --overwrite Role/r -n scan 'holdfast.dev/unlock=20
  - name: OLM v1 is a program
    user: olm:clusterextension:db
    old: *guarded
    object: {<<: *guarded, rules: []}
    result: allowed

  - name: an unlock lets a write pass, with its reason
    config: &long {longestUnlock: 36500d}
    old: {<<: *role, metadata: {name: r, labels: {olm.owner: db}, annotations: {holdfast.dev/unlock: "2100-01-01T00:00:00Z ticket 7"}}}
    result: break_glass
    says: "allowed by break-glass (ticket 7): "
  - name: not one that lasts too long
    old: {<<: *role, metadata: {name: r, labels: {olm.owner: db}, annotations: {holdfast.dev/unlock: "2100-01-01T00:00:00Z ticket 7"}}}
    result: denied
    says: this would delete it
  - name: nor one that has run out
    config: *long
    old: {<<: *role, metadata: {name: r, labels: {olm.owner: db}, annotations: {holdfast.dev/unlock: "2020-01-01T00:00:00Z ticket 7"}}}
    result: denied
    says: this would delete it
  - name: nor one with no reason
    config: *long
    old: {<<: *role, metadata: {name: r, labels: {olm.owner: db}, annotations: {holdfast.dev/unlock: "2100-01-01T00:00:00Z "}}}
    result: denied
    says: this would delete it
