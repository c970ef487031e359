shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &owned {name: agent, ownerReferences: [*ref]}
  - &agent {apiVersion: example.com/v1, kind: Agent, metadata: {name: main, uid: u1}}
  - &stale {metadata: *owned, spec: {template: {spec: {containers: [{name: agent, image: "a:v1"}]}}}}
  - &digest {metadata: *owned, spec: {template: {spec: {containers: [{name: agent, image: "a@sha256:1"}]}}}}
  - &v1 {name: RELATED_IMAGE_OLD, value: "a:v1"}
  - &v2 {name: RELATED_IMAGE_A, value: "a:v2"}
  - &v3 {name: OPERAND_IMAGE, value: "a:v3"}
  - &template {spec: {containers: [{image: "operator:2", env: [{name: LOG, value: debug}, {name: RELATED_IMAGE_B, value: "b:1"}, {name: RELATED_IMAGE_C}, *v2]}]}}
  - &operator {apiVersion: apps/v1, kind: Deployment, metadata: {name: operator, namespace: ops}, spec: {template: *template}}
  - &stored {<<: *operator, metadata: {name: operator, namespace: ops, uid: u2}, spec: {replicas: 1, template: *template}, status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}}
  - &by_olm {<<: *operator, metadata: {name: operator, namespace: ops, ownerReferences: [{kind: Other}, {kind: ClusterServiceVersion, name: csv}]}}
  - &csv {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: csv}}
  - &profile {name: agent, owner: {kind: Agent}, upgrade: {operators: [operator]}}
  - &setting {<<: *profile, upgrade: {operators: [ops/operator], imageVariables: [OWN], setImage: true}}
  - &bare {stage: audit, object: *stale, related: [*agent, *operator]}
  - &case {<<: *bare, config: {operators: [*profile]}}
  - &sets {<<: *bare, config: {operators: [*setting]}}

cases:
  - name: a half upgrade is found, and left to the operator
    <<: *case
    related: [*agent, *stored]
    result: violation
    says: >-
      DaemonSet scan/agent: container agent runs "a:v1", but its operator, Deployment ops/operator,
      names "a:v2" in RELATED_IMAGE_A; restart the operator, or look at its logs
  - name: a profile may let repair set the image
    <<: *sets
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment ops/operator, names "a:v2" in RELATED_IMAGE_A
    repairs: true
    fixed: "a:v2"
  - name: and name a variable of its own
    <<: *sets
    related: [*agent, {<<: *operator, spec: {template: {spec: {containers: [{env: [{name: OWN, value: "a:v2"}, *v2]}]}}}}]
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment ops/operator, names "a:v2" in OWN
    repairs: true
  - name: but not choose between two versions
    <<: *sets
    related: [*agent, {<<: *operator, spec: {template: {spec: {containers: [{env: [*v2, *v3, *v2]}]}}}}]
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment ops/operator, names "a:v2" in RELATED_IMAGE_A
  - name: nor set it for a workload that it leaves out
    <<: *bare
    config: {operators: [{<<: *setting, daemonSets: [other]}]}
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment ops/operator, names "a:v2" in RELATED_IMAGE_A
  - name: nor while the owner is unknown
    <<: *sets
    related: [*operator]
    result: unknown
    says: >-
      DaemonSet scan/agent: container agent runs "a:v1", but its operator, Deployment ops/operator,
      names "a:v2" in RELATED_IMAGE_A; this may be in order, because its owner Agent main does not
      exist
  - name: any version that the operator names is in order
    <<: *case
    related: [*agent, {<<: *operator, spec: {template: {spec: {containers: [{env: [*v1, *v2]}]}}}}]
    result: clean
  - name: so is the image that it runs itself
    <<: *case
    related: [*agent, {<<: *operator, spec: {template: {spec: {containers: [{image: "a:v1", env: [*v2]}]}}}}]
    result: clean
  - name: an operator that is still rolling out is waited for
    <<: *case
    related: [*agent, {<<: *stored, status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}}]
    result: clean
  - name: so is one that is scaled to zero
    <<: *case
    related: [*agent, {<<: *stored, spec: {replicas: 0, template: *template}, status: {}}]
    result: clean
  - name: or paused
    <<: *case
    related: [*agent, {<<: *stored, spec: {replicas: 1, paused: true, template: *template}}]
    result: clean
  - name: a digest cannot be held against a tag
    <<: *case
    object: *digest
    related: [*agent, {<<: *operator, spec: {template: {spec: {containers: [{env: [*v2, {name: OPERAND_IMAGE, value: "a@sha256:2"}]}]}}}}]
    result: unknown
    says: >-
      DaemonSet scan/agent: container agent runs "a@sha256:1", but its operator, Deployment
      ops/operator, names "a:v2" in RELATED_IMAGE_A; this may be in order, because a digest cannot
      be compared with a tag
  - name: an owner may pin the whole image
    <<: *case
    related: [{<<: *agent, spec: {images: [other, "a:v1"]}}, *operator]
    result: clean
  - name: or its tag
    <<: *case
    related: [{<<: *agent, spec: {tag: v1}}, *operator]
    result: clean
  - name: or its version
    <<: *case
    related: [{<<: *agent, spec: {version: "1"}}, *operator]
    result: clean
  - name: or its digest
    <<: *case
    object: *digest
    related: [{<<: *agent, spec: {a: other, digest: "sha256:1"}}, *operator]
    result: clean
  - name: an owner's other text pins nothing
    <<: *case
    related: [{<<: *agent, spec: {a: "", list: [v2], version: "2"}}, *operator]
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment ops/operator, names "a:v2" in RELATED_IMAGE_A
  - name: a workload with no owner has no operator
    <<: *case
    object: {<<: *stale, metadata: {name: agent}}
    result: clean
  - name: a named operator that cannot be listed is unknown
    <<: *case
    unreadable: true
    result: unknown
    says: 'DaemonSet scan/agent: its images are not checked, because its operator is unknown (timed out)'
  - name: with no profile that is no finding
    <<: *bare
    unreadable: true
    result: clean
  - name: nor with a profile that names no operator
    <<: *bare
    config: {operators: [{name: agent, owner: {kind: Agent}}]}
    unreadable: true
    result: clean
  - name: another profile's operator has no say
    <<: *bare
    config: {operators: [{name: agent, owner: {kind: Agent}}, {<<: *profile, name: other, owner: {kind: Other}}]}
    result: clean
  - name: OLM says whose operator a Deployment is
    <<: *bare
    related: [*agent, *by_olm, {<<: *csv, spec: {customresourcedefinitions: {owned: [{kind: Agent, name: agents.example.com}]}}}]
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment ops/operator, names "a:v2" in RELATED_IMAGE_A
  - name: one for other kinds has no say
    <<: *bare
    related: [*agent, *by_olm, {<<: *csv, spec: {customresourcedefinitions: {owned: [{kind: Other, name: others.example.com}, {kind: Agent, name: agents.example.org}]}}}]
    result: clean
  - name: without its ClusterServiceVersion, one in the same namespace has
    <<: *bare
    related: [*agent, {<<: *operator, metadata: {name: operator, namespace: scan, labels: {olm.owner: csv}}}]
    result: violation
    says: container agent runs "a:v1", but its operator, Deployment scan/operator, names "a:v2" in RELATED_IMAGE_A
  - name: and one elsewhere has not
    <<: *bare
    related: [*agent, *by_olm]
    result: clean
