shared:
  - &by_agent {name: agent, ownerReferences: [{apiVersion: a.io/v1, kind: Agent, name: main}]}
  - &by_hand
    <<: *by_agent
    managedFields: [{manager: kubectl-patch, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:nodeSelector": {}}}}}}]
  - &owner {apiVersion: a.io/v1, kind: Agent, metadata: {name: main, namespace: scan}, spec: {}}
  - &wants_b {<<: *owner, spec: {nodeSelector: {pool: b}}}
  - &a {metadata: {name: a, labels: {pool: a, kubernetes.io/os: linux}}}
  - &b {metadata: {name: b, labels: {pool: b, kubernetes.io/os: linux}}}
  - &requests {containers: [{name: c, resources: {requests: {cpu: 2}}}]}
  - &on_a {metadata: *by_agent, spec: {template: {spec: {<<: *requests, nodeSelector: {pool: a}}}}}
  - &on_b {metadata: *by_agent, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
  - &no_os {metadata: *by_agent, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: none}}}}}
  - &drift
    stage: audit
    config: {operators: [{name: a, owner: {kind: Agent}, nodeSelector: /spec/nodeSelector}]}
    object: *on_a
    related: [*wants_b]
    result: violation
  - &stranded {<<: *drift, says: with that change its pods could run on no node}

cases:
  - {<<: *drift, name: a repair onto a node that fits, nodes: [*a, *b], says: match it, repairs: true}
  - {<<: *stranded, name: none onto no node, nodes: [*a]}
  - {<<: *stranded, name: nor onto a tainted one, nodes: [*a, {<<: *b, spec: {taints: [{key: k, effect: NoSchedule}]}}]}
  - {<<: *stranded, name: nor onto one that is too small, nodes: [*a, {<<: *b, status: {allocatable: {cpu: 1900m}}}]}
  - <<: *stranded
    name: nor with its sidecar
    object: {metadata: *by_agent, spec: {template: {spec: {<<: *requests, nodeSelector: {pool: a}, initContainers: [{name: s, restartPolicy: Always, resources: {requests: {cpu: 1}}}]}}}}
    nodes: &two_cores [*a, {<<: *b, status: {allocatable: {cpu: 2}}}]
  - <<: *stranded
    name: or the resources of its pod
    object: {metadata: *by_agent, spec: {template: {spec: {nodeSelector: {pool: a}, resources: {requests: {cpu: 3}}}}}}
    nodes: *two_cores
  - <<: *stranded
    name: or the overhead of its RuntimeClass
    object: {metadata: *by_agent, spec: &sandboxed {template: {spec: {<<: *requests, nodeSelector: {pool: a}, runtimeClassName: kata}}}}
    related: [*wants_b, &kata {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: 1m}}}]
    nodes: *two_cores
  - <<: *stranded
    name: nor out of the nodes of its namespace
    related: [*wants_b, {apiVersion: v1, kind: Namespace, metadata: {name: scan, annotations: {openshift.io/node-selector: pool=a}}}]
    nodes: [*a, *b]
  - <<: *drift
    name: but past a taint that its RuntimeClass tolerates
    config: {operators: [{name: a, owner: {kind: Agent}, statefulSets: ["*"], nodeSelector: /spec/nodeSelector}]}
    object: {kind: StatefulSet, metadata: *by_agent, spec: *sandboxed}
    related: [*wants_b, {<<: *kata, scheduling: {tolerations: [{key: k, operator: Exists}]}}]
    nodes: [*a, {<<: *b, spec: {taints: [{key: k, effect: NoSchedule}]}}]
    says: match it
    repairs: true
  - <<: *stranded
    name: nor onto Windows
    nodes: [*a, {metadata: {name: b, labels: {pool: b, kubernetes.io/os: windows}}}]
  - <<: *stranded
    name: nor replicas that keep apart into one zone
    object: &apart
      kind: StatefulSet
      metadata: *by_agent
      spec:
        replicas: 2
        template:
          metadata: {labels: {app: db}}
          spec:
            nodeSelector: {pool: a}
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]
    config: &with_sets {operators: [{name: a, owner: {kind: Agent}, statefulSets: ["*"], nodeSelector: /spec/nodeSelector}]}
    nodes:
      - &a1 {metadata: {name: a1, labels: {pool: a, zone: "1"}}}
      - &a2 {metadata: {name: a2, labels: {pool: a, zone: "2"}}}
      - &b1 {metadata: {name: b1, labels: {pool: b, zone: "1"}}}
      - {metadata: {name: b2, labels: {pool: b, zone: "1"}}}
  - <<: *drift
    name: but into two
    object: *apart
    config: *with_sets
    nodes: [*a1, *a2, *b1, {metadata: {name: b2, labels: {pool: b, zone: "2"}}}]
    says: match it
    repairs: true
  - <<: *stranded
    name: nor two with a hostPort onto one node
    object:
      <<: *apart
      spec: {replicas: 2, template: {spec: {nodeSelector: {pool: a}, containers: [{name: c, ports: [{hostPort: 80}]}]}}}
    config: *with_sets
    nodes: [*a1, *a2, *b1]

  - name: a write that takes all nodes away gets a warning
    old: *on_a
    object: *on_b
    related: [*owner]
    nodes: [*a]
    result: warned
    says: 'it would be parked: its nodeSelector {"pool":"b"} and its affinity select no node'
  - {name: one that leaves a node does not, old: *on_a, object: *on_b, related: [*owner], nodes: [*a, *b], result: allowed}
  - {name: an OS that does not exist needs no nodes, old: *on_a, object: *no_os, related: [*owner], result: warned, says: parked}
  - {name: and is reported, stage: audit, object: *no_os, related: [*owner], nodes: [*a], result: violation, says: it is parked}
  - name: so is a selector that was set by hand
    stage: audit
    object: {<<: *on_b, metadata: *by_hand}
    related: [*owner]
    nodes: [*a]
    result: violation
    says: it is parked
  - name: or from a dashboard
    stage: audit
    object:
      <<: *on_b
      metadata:
        <<: *by_agent
        managedFields:
          - {manager: operator, fieldsV1: {"f:metadata": {"f:ownerReferences": {}}}}
          - {manager: Mozilla, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:nodeSelector": {}}}}}}
    related: [*owner]
    nodes: [*a]
    result: violation
    says: it is parked
  - {name: but not the operator's own, stage: audit, object: *on_b, related: [*owner], nodes: [*a], result: clean}
  - name: nor what its owner asks for
    stage: audit
    object: {<<: *on_b, metadata: *by_hand}
    related: [*wants_b]
    nodes: [*a]
    result: clean
