shared:
  - &agent {apiVersion: a.io/v1, kind: Policy, metadata: {name: main}}
  - &owned {name: agent, ownerReferences: [{apiVersion: a.io/v1, kind: Policy, name: main}]}
  - &stale {metadata: *owned, spec: {template: {spec: {containers: [{name: c, image: "x.io/a:8.0.1"}]}}}}
  - &rule {apiGroups: [a.io], resources: [policies/status], verbs: [patch]}
  - &role {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [*rule]}
  - &binding
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: b}
    roleRef: {kind: ClusterRole, name: r}
    subjects: [{kind: ServiceAccount, name: op, namespace: ops}]
  - &operator
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: op, namespace: ops}
    spec: {template: {spec: {serviceAccountName: op, containers: [{args: [--agent=x.io/a:9]}]}}}
  - &case {stage: audit, object: *stale}

cases:
  - name: the operator is whoever may write the owner's kind
    <<: *case
    related: [*agent, *role, *binding, *operator]
    result: violation
    says: its operator, Deployment ops/op, names "x.io/a:9" in --agent
  - name: an argument may follow its flag
    <<: *case
    related:
      - *agent
      - *role
      - *binding
      - {<<: *operator, spec: {template: {spec: {serviceAccountName: op, containers: [{command: [op, -image, x.io/a:9]}]}}}}
    result: violation
    says: names "x.io/a:9" in -image
  - name: a repository alone names no version
    <<: *case
    related:
      - *agent
      - *role
      - *binding
      - {<<: *operator, spec: {template: {spec: {serviceAccountName: op, containers: [{args: [--base=x.io/a]}]}}}}
    result: clean
  - name: a cluster-admin is not every kind's operator
    <<: *case
    related: [*agent, {<<: *role, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}, *binding, *operator]
    result: clean
  - name: nor is a reader
    <<: *case
    related: [*agent, {<<: *role, rules: [{<<: *rule, verbs: [get]}]}, *binding, *operator]
    result: clean
  - name: nor the operator of another kind
    <<: *case
    related: [*agent, {<<: *role, rules: [{<<: *rule, resources: [policyreports]}]}, *binding, *operator]
    result: clean
  - name: nor that of another namespace
    <<: *case
    related: [*agent, *role, {<<: *binding, kind: RoleBinding, metadata: {name: b, namespace: other}}, *operator]
    result: clean
  - name: an owner that pins a version is in order
    <<: *case
    related: [{<<: *agent, spec: {version: 8}}, *role, *binding, *operator]
    result: clean
  - name: at any depth, and under a longer name
    <<: *case
    related: [{<<: *agent, spec: {db: {postgresVersion: 8}}}, *role, *binding, *operator]
    result: clean
  - name: or after a prefix of the tag
    <<: *case
    object: {metadata: *owned, spec: {template: {spec: {containers: [{name: c, image: "x.io/a:ubi9-8.1"}]}}}}
    related: [{<<: *agent, spec: {version: "8"}}, *role, *binding, *operator]
    result: clean
  - name: an aggregated role makes an operator
    <<: *case
    related: [*agent, {<<: *role, aggregationRule: {clusterRoleSelectors: []}}, *binding, *operator]
    result: violation
    says: Deployment ops/op
  - name: but not edit
    <<: *case
    related:
      - *agent
      - {<<: *role, metadata: {name: edit}, aggregationRule: {clusterRoleSelectors: []}}
      - {<<: *binding, roleRef: {kind: ClusterRole, name: edit}}
      - *operator
    result: clean
  - name: an image needs no registry
    <<: *case
    object: &redis {metadata: *owned, spec: {template: {spec: {containers: [{name: c, image: "redis:7.0"}]}}}}
    related:
      - *agent
      - *role
      - *binding
      - {<<: *operator, spec: {template: {spec: {serviceAccountName: op, containers: [{args: [--cache=redis:7.2]}]}}}}
    result: violation
    says: names "redis:7.2" in --cache
  - name: and an address is no image
    <<: *case
    object: *redis
    related:
      - *agent
      - *role
      - *binding
      - {<<: *operator, spec: {template: {spec: {serviceAccountName: op, containers: [{args: [--cache=redis:6379]}]}}}}
    result: clean
