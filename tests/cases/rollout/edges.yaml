shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &owned {name: agent, ownerReferences: [*ref]}
  - &agent {apiVersion: example.com/v1, kind: Agent, metadata: {name: main, uid: u1}}
  - &wants {<<: *agent, spec: {image: "a:1", resources: {limits: {cpu: 0.5}}, priority: high}}
  - &profile {name: agent, owner: {kind: Agent}, fields: {images: {"agent*": /spec/image}, resources: {agent: /spec/resources}, priorityClassName: /spec/priority}}
  - &main {name: agent, image: "a:1", resources: {limits: {cpu: 500m}}}
  - &pod {priorityClassName: high, containers: [*main, {name: sidecar, image: "b:1"}]}
  - &healthy {metadata: *owned, spec: {template: {spec: *pod}}}
  - &drifted {metadata: *owned, spec: {template: {spec: {<<: *pod, containers: [{<<: *main, image: "a:2"}]}}}}
  - &write {config: {rules: {rollout: {mode: enforce}}, operators: [*profile]}, related: [*wants]}
  - &audit {<<: *write, stage: audit}
  - &marked {metadata: {name: a}, spec: {template: {metadata: {annotations: {holdfast.dev/rollout-digest: d}}, spec: {}}}}
  - &unmarked {metadata: {name: a}, spec: {template: {spec: {}}}}
  - &third {metadata: {name: a, annotations: {deprecated.daemonset.template.generation: "3"}}, spec: {template: {spec: {}}}}
  - &deployment {kind: Deployment, metadata: {name: a, generation: 2, annotations: {deployment.kubernetes.io/revision: "3"}}, spec: {paused: true, template: {spec: {}}}, status: {observedGeneration: 2}}
  - &changed {stalePods: 1, pods: 2, changed: ConfigMap/a, revision: "3", mark: d}

cases:
  - name: a person's change of a mapped image is denied
    <<: *write
    old: *healthy
    object: *drifted
    result: denied
    says: >-
      DaemonSet scan/agent: image of container agent is "a:2", but Agent main wants "a:1"; make the
      change in /spec/image of the Agent.
    fixed: "a:1"
  - name: by default it only warns
    <<: *write
    config: {operators: [*profile]}
    old: *healthy
    object: *drifted
    result: warned
    says: image of container agent is "a:2", but Agent main wants "a:1"
  - name: automation may make it
    <<: *write
    user: system:serviceaccount:scan:operator
    old: *healthy
    object: *drifted
    result: allowed
  - name: old drift blocks nothing
    <<: *write
    old: *drifted
    object: *drifted
    result: allowed
  - name: a change towards the owner passes
    <<: *write
    old: *drifted
    object: *healthy
    result: allowed
  - name: a create is not judged
    <<: *write
    object: *drifted
    result: allowed
  - name: nor is a delete
    <<: *write
    old: *drifted
    result: allowed
  - name: a Deployment that the profile leaves out gets only what is inferred
    <<: *write
    config: {operators: [{<<: *profile, deployments: [other]}]}
    old: {<<: *healthy, kind: Deployment}
    object: {<<: *drifted, kind: Deployment}
    result: warned
    says: (the link is inferred)

  - name: a dropped mark is carried forward in any mode
    stage: keep
    config: {rules: {rollout: {mode: ignore}}}
    old: *marked
    object: *unmarked
    result: patched
    says: >-
      DaemonSet scan/a: kept holdfast.dev/rollout-digest, so that its pods do not roll again; to
      roll back, first annotate it with holdfast.dev/ignore=rollout
    fixed: d
  - name: an exempt workload may drop it, so that a repair can be rolled back
    stage: keep
    old: *marked
    object: {<<: *unmarked, metadata: {name: a, annotations: {holdfast.dev/ignore: rollout}}}
    result: skipped
  - name: other annotations stay beside it
    stage: mutate
    old: {<<: *marked, kind: Deployment}
    object: {kind: Deployment, metadata: {name: a}, spec: {template: {metadata: {annotations: {a: b}}, spec: {}}}}
    result: patched
    says: 'Deployment scan/a: kept holdfast.dev/rollout-digest'
  - name: automation gets it back without a word
    stage: keep
    user: system:serviceaccount:ci:deploy
    old: *marked
    object: *unmarked
    result: patched
    quiet: true
  - name: a mark that stays needs no patch
    stage: keep
    old: *marked
    object: *marked
    result: allowed
  - name: an object with no template gets none
    stage: keep
    old: *marked
    object: {metadata: {name: a}}
    result: allowed

  - name: quantities are compared by value, and unmapped containers not at all
    <<: *audit
    object: *healthy
    result: clean
  - name: a mirror of a mapped image is in order, with a digest or without
    <<: *audit
    object: {metadata: *owned, spec: {template: {spec: {<<: *pod, initContainers: [{name: agent-init, image: "mirror.io/hub/a@sha256:1"}], containers: [{<<: *main, image: "mirror.io/hub/a:1"}]}}}}
    result: clean
  - name: a mirror of another version is not
    <<: *audit
    object: {metadata: *owned, spec: {template: {spec: {<<: *pod, containers: [{<<: *main, image: "mirror.io/hub/a:1-ubi"}]}}}}
    result: violation
    says: image of container agent is "mirror.io/hub/a:1-ubi", but Agent main wants "a:1"
    repairs: true
  - name: a release candidate is not its release
    stage: audit
    object: {metadata: *owned, spec: {template: {spec: {containers: [{name: agent, image: "a:v2.0.0-rc.1"}]}}}}
    related: [{<<: *agent, spec: {image: "a:v2.0.0"}}]
    result: violation
    says: image of container agent is "a:v2.0.0-rc.1", but Agent main wants "a:v2.0.0"
  - name: each mapped field is a finding
    <<: *audit
    object: {metadata: *owned, spec: {template: {spec: {initContainers: [{name: agent-init, image: "a:2"}], containers: [null, {name: agent, image: "a:2"}]}}}}
    result: violation
    says: >-
      DaemonSet scan/agent: priorityClassName is absent, but Agent main wants "high"; match it, or
      edit /spec/priority of the Agent
    paths:
      - /spec/template/spec/priorityClassName
      - /spec/template/spec/initContainers/0/image
      - /spec/template/spec/containers/1/image
      - /spec/template/spec/containers/1/resources
    repairs: true
  - name: an owner that says nothing leaves the choice to its operator
    <<: *audit
    object: *drifted
    related: [*agent]
    result: clean
  - name: an unknown owner is one finding
    <<: *audit
    object: *drifted
    unreadable: true
    result: unknown
    says: 'DaemonSet scan/agent: priorityClassName is not checked, because its owner Agent main is unknown (timed out)'
    paths: [/spec/template/spec/priorityClassName]
  - name: likewise when an image is the first to need it
    <<: *audit
    config: {operators: [{<<: *profile, fields: {images: {"*": /spec/image}, resources: {"*": /spec/resources}}}]}
    object: *healthy
    unreadable: true
    result: unknown
    says: image of container agent is not checked, because its owner Agent main is unknown (timed out)
    paths: [/spec/template/spec/containers/0/image]
  - name: likewise for resources
    <<: *audit
    config: {operators: [{<<: *profile, fields: {resources: {"*": /spec/resources}}}]}
    object: *healthy
    unreadable: true
    result: unknown
    says: resources of container agent is not checked, because its owner Agent main is unknown (timed out)
    paths: [/spec/template/spec/containers/0/resources]
  - name: with no pod there is nothing to compare
    <<: *audit
    object: {metadata: *owned}
    result: clean

  - name: an input that changed since this revision calls for a rollout
    stage: audit
    object: *third
    observed: *changed
    result: violation
    recheck: 30
    says: >-
      DaemonSet scan/a: ConfigMap/a changed after 1 of its 2 pods started; run kubectl rollout restart, or
      if it reloads by itself, annotate it with holdfast.dev/rollout-exclude
    repairs: true
  - name: what was observed of another revision does not count
    stage: audit
    object: *third
    observed: {<<: *changed, revision: "2"}
    result: clean
  - name: a template that already bears the mark is not rolled again
    stage: audit
    object: {<<: *third, spec: {template: {metadata: {annotations: {holdfast.dev/rollout-digest: d}}, spec: {}}}}
    observed: *changed
    result: violation
    recheck: 30
    says: and a rollout since has left those; delete those pods
  - name: nor is one that is rolling
    stage: audit
    object: {<<: *third, status: {desiredNumberScheduled: 2, updatedNumberScheduled: 1}}
    observed: {<<: *changed, rolled: true}
    result: violation
    recheck: 30
    says: ConfigMap/a changed after 1 of its 2 pods started; let its rollout finish
  - name: unchanged inputs are clean
    stage: audit
    object: *third
    observed: {revision: "3"}
    result: clean
  - name: inputs that cannot be read are unknown
    stage: audit
    object: *third
    observed: {unknown: it timed out}
    result: unknown
    says: 'DaemonSet scan/a: its ConfigMaps and Secrets are not checked, because it timed out'
  - name: a paused Deployment is said to be
    stage: audit
    object: *deployment
    observed: *changed
    result: violation
    recheck: 30
    says: >-
      Deployment scan/a: ConfigMap/a changed after 1 of its 2 pods started, and it is paused; delete
      those pods, or if it reloads by itself, annotate it with holdfast.dev/rollout-exclude
    repairs: true
  - name: so is a DaemonSet that updates only on delete
    stage: audit
    object: {<<: *third, spec: {updateStrategy: {type: OnDelete}, template: {spec: {}}}}
    observed: *changed
    result: violation
    recheck: 30
    repairs: true
    says: ConfigMap/a changed after 1 of its 2 pods started, and it updates only on delete; delete those pods
  - name: a Deployment's revision counts only once its controller has caught up
    stage: audit
    object: {<<: *deployment, status: {observedGeneration: 1}}
    observed: *changed
    result: unknown
    recheck: 30
    says: >-
      Deployment scan/a: its ConfigMaps and Secrets are not checked, because its controller has yet
      to see its latest change
  - name: nor before it has a new pod
    stage: audit
    object: {<<: *deployment, spec: {replicas: 1, template: {spec: {}}}}
    observed: *changed
    result: unknown
    recheck: 30
    says: its ConfigMaps and Secrets are not checked, because its controller has yet to see its latest change
  - name: one new pod settles it
    stage: audit
    object: {<<: *deployment, spec: {replicas: 2, template: {spec: {}}}, status: {observedGeneration: 2, updatedReplicas: 1}}
    observed: *changed
    result: violation
    recheck: 30
    says: ConfigMap/a changed after 1 of its 2 pods started; run
    repairs: true
