shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &meta {name: agent, ownerReferences: [*ref]}
  - &profile
    name: agent
    owner: {group: example.com, kind: Agent}
    fields: {images: {c: /spec/image}, resources: {"*": /spec/resources}, priorityClassName: /spec/priority}
  - &warn {operators: [*profile]}
  - &enforce {operators: [*profile], rules: {rollout: {mode: enforce}}}
  - &owner
    apiVersion: example.com/v1
    kind: Agent
    metadata: {name: main, namespace: scan, uid: u1}
    spec: {image: "agent:1", priority: high, resources: {limits: {cpu: 0.1, memory: 1024Mi}}}
  - &c {name: c, image: "agent:1", resources: {limits: {cpu: 100m, memory: 1Gi}}}
  - &right {metadata: *meta, spec: {template: {spec: {priorityClassName: high, containers: [*c]}}}}
  - &newer {metadata: *meta, spec: {template: {spec: {priorityClassName: high, containers: [{<<: *c, image: "agent:2"}]}}}}

cases:
  - name: an image edited by hand warns, and says where to make the change
    config: *warn
    old: *right
    object: *newer
    related: [*owner]
    result: warned
    says: >-
      DaemonSet scan/agent: image of container c is "agent:2", but Agent scan/main wants "agent:1";
      make the change in /spec/image of the Agent
  - name: enforce mode denies it
    config: *enforce
    old: *right
    object: *newer
    related: [*owner]
    result: denied
    says: image of container c is "agent:2", but Agent scan/main wants "agent:1"
    paths: [/spec/template/spec/containers/0/image]
  - name: the operator may do it
    config: *enforce
    user: system:serviceaccount:scan:operator
    old: *right
    object: *newer
    related: [*owner]
    result: allowed
  - name: an edit toward the owner passes, however its quantities are spelt
    config: *enforce
    old: {metadata: *meta, spec: {template: {spec: {containers: [{name: c, image: "agent:0"}]}}}}
    object: *right
    related: [*owner]
    result: allowed
  - name: old drift blocks nothing
    config: *enforce
    old: *newer
    object: *newer
    related: [*owner]
    result: allowed
  - name: a new object is the audit's to find
    config: *enforce
    object: *newer
    related: [*owner]
    result: allowed
  - name: resources and the priority class are guarded, in init containers too
    config: *enforce
    old: *right
    object:
      metadata: *meta
      spec: {template: {spec: {containers: [*c], initContainers: [{name: i, image: "init:1", resources: {limits: {cpu: 101m, memory: 1Gi}}}]}}}
    related: [*owner]
    result: denied
    says: >-
      DaemonSet scan/agent: priorityClassName is absent, but Agent scan/main wants "high"; make the
      change in /spec/priority of the Agent. DaemonSet scan/agent: resources of container i is
      {"limits":{"cpu":"101m","memory":"1Gi"}}, but Agent scan/main wants
      {"limits":{"cpu":0.1,"memory":"1024Mi"}}; make the change in /spec/resources of the Agent.
    paths: [/spec/template/spec/priorityClassName, /spec/template/spec/initContainers/0/resources]
  - name: an owner that says nothing has no say
    config: *enforce
    old: *right
    object: *newer
    related: [{<<: *owner, spec: {}}]
    result: allowed
  - name: a DaemonSet that the profile does not cover is never denied
    config: {operators: [{<<: *profile, daemonSets: [other]}], rules: {rollout: {mode: enforce}}}
    old: *right
    object: *newer
    related: [*owner]
    result: warned
    says: in /spec/image (the link is inferred); make the change in /spec/image of the Agent
  - name: an unreadable owner is unknown
    config: {operators: [*profile], rules: {rollout: {mode: enforce}, placement: {mode: ignore}}}
    old: *right
    object: *newer
    related: [*owner]
    unreadable: true
    result: unknown
    says: image of container c is not checked, because its owner Agent main is unknown (timed out)
