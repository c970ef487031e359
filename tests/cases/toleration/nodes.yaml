shared:
  - &all {operator: Exists}
  - &evictions {operator: Exists, effect: NoExecute}
  - &worker {metadata: {name: worker, labels: {kubernetes.io/os: linux}}}
  - &control
    metadata: {name: control, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}
  - &gpu
    metadata: {name: gpu, labels: {kubernetes.io/os: linux, pool: gpu}}
    spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
  - &pci
    metadata: {name: pci, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: pci, value: "true", effect: NoSchedule}]}
  - &windows
    metadata: {name: windows, labels: {kubernetes.io/os: windows}}
    spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
  - &fargate
    metadata: {name: fargate, labels: {kubernetes.io/os: linux, eks.amazonaws.com/compute-type: fargate}}
    spec: {taints: [{key: eks.amazonaws.com/compute-type, value: fargate, effect: NoSchedule}]}
  - &arm
    metadata: {name: arm, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: os, value: arm-linux, effect: NoSchedule}]}
  - &forGpu {key: nvidia.com/gpu, operator: Exists}
  - &plain {metadata: {name: agent}, spec: {template: {spec: {}}}}
  - &notedAll {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists"}]'}}
  - &injected {metadata: *notedAll, spec: {template: {spec: {tolerations: [*all]}}}}
  - &whitelisted
    apiVersion: v1
    kind: Namespace
    metadata:
      name: scan
      annotations: {scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"key":"team","operator":"Exists"}]'}
  - &windowsGpu
    metadata: {name: windows-gpu, labels: {kubernetes.io/os: windows}}
    spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &wasAll
    holdfast.dev/added-tolerations: '[{"operator":"Exists","effect":"NoExecute"}]'
    holdfast.dev/withdrawn-tolerations: '[[{"operator":"Exists"}]]'
  - &narrowed {metadata: {name: agent, annotations: *wasAll}, spec: {template: {spec: {tolerations: [*evictions]}}}}
  - &undone
    holdfast.dev/undo: toleration
    holdfast.dev/added-tolerations: '[]'
    holdfast.dev/withdrawn-tolerations: '[[{"operator":"Exists","effect":"NoExecute"},{"key":"nvidia.com/gpu","operator":"Exists"}],[{"operator":"Exists"}]]'
  - &bareUndone {metadata: {name: agent, annotations: *undone}, spec: {template: {spec: {}}}}
  - &applied [{manager: helm, operation: Apply, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:tolerations": {}}}}}}]
  - &unnoted {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*all]}}}}
  - &rolledBack [{manager: kubectl, operation: Update, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:tolerations": {}}}}}}]
  - &every {rules: {toleration: {taints: ["*"]}}}
  - &noPci {rules: {toleration: {taints: ["*", "!pci"]}}}

cases:
  - name: asked for every taint it is the catch-all, and the warning says where that leads
    nodes: [*worker, *control, *gpu]
    object: *plain
    result: patched
    patched: [*all]
    says: "added the catch-all toleration and a node affinity against windows nodes, which reaches 2 more nodes: 1 control-plane, 1 nvidia.com/gpu"
    config: *every
  - name: with no taint it says that too
    nodes: [*worker]
    object: *plain
    result: patched
    patched: [*all]
    says: reaches no more nodes today
  - name: a fence keeps it off unfit nodes
    nodes: [*worker, *gpu, *windows, *fargate]
    object: *plain
    result: patched
    patched: [*all]
    says: "reaches 1 more node: 1 nvidia.com/gpu; it keeps off 2 nodes: 1 fargate, 1 windows"
    config: *every
    fence: windows, fargate
  - name: an unfit node that it does not select needs no fence
    nodes: [*gpu, *windows]
    object: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}}
    result: patched
    patched: [*all]
    says: reaches 1 more node
    config: *every
    fence: ""
  - name: a pod for Windows is fit for Windows
    nodes: [*gpu, *windows]
    object: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}}}}}
    result: patched
    patched: [*all]
    says: "reaches 1 more node: 1 os"
    config: *every
  - name: with no fence, a key that an unfit node shares is tolerated by its value
    nodes: [*arm, *windows]
    object: &unfenceable {metadata: {name: agent}, spec: {template: {spec: {runtimeClassName: kata}}}}
    result: patched
    patched: [{key: os, operator: Equal, value: arm-linux}]
    says: keeps off 1 node
    config: *every
    fence: ""
  - name: unfitNodes ignore gives the catch-all
    config: {rules: {toleration: {taints: ["*"], unfitNodes: ignore}}}
    nodes: [*windows]
    object: *plain
    result: patched
    patched: [*all]
    says: reaches 1 more node
    fence: ""
  - name: a bound tolerates the numbers beyond it
    config: {rules: {toleration: {taints: ["*", "!pci"]}}}
    nodes: [*pci, &sla950 {metadata: {name: sla}, spec: {taints: [{key: sla, value: "950", effect: NoSchedule}]}}]
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{key: sla, operator: Gt, value: "900"}]}}}}
    result: allowed
  - name: a bound does not tolerate its own number
    config: {rules: {toleration: {taints: ["*", "!pci"]}}}
    nodes: [*pci, *sla950]
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [&above950 {key: sla, operator: Gt, value: "950"}]}}}}
    result: patched
    patched: [*above950, {key: sla, operator: Exists}]
    says: "reaches 1 more node: 1 sla"
  - name: a bound with a time limit is lifted by the same bound
    config: {rules: {toleration: {taints: ["*", "!pci"]}}}
    nodes: [*pci]
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [&timedBound {key: sla, operator: Lt, value: "900", effect: NoExecute, tolerationSeconds: 5}]}}}}
    result: patched
    patched: [{key: sla, operator: Lt, value: "900", effect: NoExecute}, *timedBound]
    says: reaches no more nodes today
  - name: an excluded taint is kept off
    config: {rules: {toleration: {taints: ["*", "!pci"]}}}
    nodes: [*gpu, *pci]
    object: *plain
    result: patched
    patched: [*forGpu]
    says: "keeps off 1 node: 1 pci"
  - name: a plain key is added though no node has it
    config: {rules: {toleration: {taints: [logging]}}}
    nodes: [*gpu]
    object: *plain
    result: patched
    patched: [{key: logging, operator: Exists}]
    says: reaches no more nodes today
  - name: an exclusion never gives the catch-all, even with the nodes unknown
    config: {rules: {toleration: {taints: ["*", "!pci"]}}}
    object: *plain
    result: allowed
  - name: it goes ahead of a toleration with a time limit
    nodes: [*worker]
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [&timed {key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]}}}}
    result: patched
    patched: [*all, *timed]
    says: added the catch-all
  - name: a catch-all behind a time limit is a finding
    stage: audit
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*timed, *all]}}}}
    result: violation
    repairs: true
    says: the one with tolerationSeconds still lets it evict its pods
  - name: a repeated apply keeps the catch-all though an unfit node has come
    nodes: [*windows]
    old: *injected
    object: {metadata: *notedAll, spec: {template: {spec: {}}}}
    result: patched
    patched: [*all]
    says: Holdfast waits for the next rollout
  - name: the next rollout fences it
    nodes: [*windows]
    old: *injected
    object: {metadata: *notedAll, spec: {template: {spec: {hostname: new}}}}
    result: patched
    patched: [*all]
    says: "leaves 1 node: 1 windows"
    fence: windows
  - name: a taint that comes later is a finding
    stage: audit
    nodes: [*windows, *gpu]
    object:
      metadata: {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists","effect":"NoExecute"}]'}}
      spec: {template: {spec: {tolerations: [*evictions]}}}
    result: violation
    repairs: true
    says: so it lacks the catch-all
    config: *every
    severity: high
  - name: a whitelist stops the injection
    related: [*whitelisted]
    object: *plain
    result: warned
    says: the toleration whitelist of its namespace would refuse its pods
  - name: the undo annotation takes out what was added, and only that
    old: {metadata: *notedAll, spec: {template: {spec: {tolerations: [*forGpu, *all]}}}}
    object:
      metadata: {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists"}]', holdfast.dev/undo: toleration}}
      spec: {template: {spec: {tolerations: [*forGpu, *all]}}}
    result: patched
    patched: [*forGpu]
    says: took out the tolerations [{"operator":"Exists"}]
  - name: an owner that lists tolerations deeper decides them
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {node: {tolerations: [*forGpu]}}}]
    object:
      metadata: {name: agent, ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}]}
      spec: {template: {spec: {tolerations: [*forGpu]}}}
    result: warned
    says: add it to /spec/node/tolerations of Agent scan/main
  - name: warn mode says what enforce would do
    config: {rules: {toleration: {mode: warn, taints: ["*"]}}}
    nodes: [*gpu]
    object: *plain
    result: warned
    says: "(mode enforce would patch this write, so that it reaches 1 more node: 1 nvidia.com/gpu)"
  - name: an ignore annotation on the namespace is pointed out
    related: [{apiVersion: v1, kind: Namespace, metadata: {name: scan, annotations: {holdfast.dev/ignore: toleration}}}]
    object: *plain
    result: patched
    says: "Namespace scan: holdfast.dev/ignore does nothing on a namespace"
  - name: a rollback does not bring a withdrawn catch-all back
    nodes: [*windows]
    old: *narrowed
    object: {metadata: {name: agent, annotations: *wasAll, managedFields: *rolledBack}, spec: {template: {spec: {tolerations: [*all]}}}}
    result: patched
    patched: [*evictions]
    says: 'left out [{"operator":"Exists"}], which Holdfast had added to that revision and has since withdrawn'
  - name: a manifest that lists a withdrawn catch-all has it as its own
    nodes: [*windows]
    old: *narrowed
    object: *unnoted
    result: patched
    patched: [*all]
    says: took out what it had added
  - name: a catch-all beside the present additions is its own
    nodes: [*windows]
    old: *narrowed
    object: {metadata: {name: agent, annotations: *wasAll}, spec: {template: {spec: {tolerations: [*evictions, *all]}}}}
    result: patched
    patched: [*all]
    says: took out what it had added
  - name: a withdrawn catch-all that came back unseen is a finding
    stage: audit
    nodes: [*windows]
    object: {metadata: {name: agent, annotations: *wasAll, managedFields: *rolledBack}, spec: {template: {spec: {tolerations: [*all]}}}}
    result: violation
    repairs: true
    says: "by what Holdfast added it reaches 1 unfit node: 1 windows"
    severity: high
  - name: an owner is not held against withdrawn additions that come back
    rule: placement
    config: {operators: [{name: agent, owner: {group: example.com, kind: Agent}, tolerations: /spec/tolerations}]}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    old: {metadata: {name: agent, annotations: *undone, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    object: {metadata: {name: agent, annotations: *undone, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*evictions, *forGpu]}}}}
    result: allowed
  - name: a catch-all of its own can be replaced
    config: *noPci
    nodes: [*pci]
    old: *unnoted
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*forGpu]}}}}
    result: allowed
  - name: a catch-all of its own can be replaced under an unknown owner
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*all]}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*forGpu]}}}}
    unreadable: true
    result: unknown
    says: none is added
  - name: a catch-all that a manifest gave can be removed
    config: *noPci
    nodes: [*pci]
    old: {metadata: {name: agent, managedFields: *applied}, spec: {template: {spec: {tolerations: [*all]}}}}
    object: *plain
    result: allowed
  - name: one that no note lists is not put back
    config: *noPci
    nodes: [*pci]
    old: *unnoted
    object: *plain
    result: allowed
  - name: after an undo, a toleration that it lists is its own
    old: *bareUndone
    object: {metadata: {name: agent, annotations: *undone}, spec: {template: {spec: {tolerations: [*forGpu]}}}}
    result: allowed
  - name: after an undo, a rollback brings no earlier additions back, and only those are named
    old: *bareUndone
    object: {metadata: {name: agent, annotations: *undone, managedFields: *rolledBack}, spec: {template: {spec: {tolerations: [*forGpu, *all]}}}}
    result: patched
    patched: [*forGpu]
    says: took out the tolerations [{"operator":"Exists"}],
  - name: after an undo, a manifest may list the very same
    old: *bareUndone
    object: {metadata: {name: agent, annotations: *undone, managedFields: *applied}, spec: {template: {spec: {tolerations: [*all]}}}}
    result: patched
    patched: [*all]
  - name: after an undo, so may an owner
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {tolerations: [*all]}}]
    old: *bareUndone
    object: {metadata: {name: agent, annotations: *undone, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*all]}}}}
    result: patched
    patched: [*all]
  - name: an undo leaves a catch-all that nothing lists
    old: *unnoted
    object: &undoneWithAll {metadata: {name: agent, annotations: {holdfast.dev/undo: toleration}}, spec: {template: {spec: {tolerations: [*all]}}}}
    result: patched
    patched: [*all]
  - name: a create with the undo annotation only gets a note
    object: *undoneWithAll
    result: patched
    patched: [*all]
  - name: a later write does not take its own catch-all out
    old: *undoneWithAll
    object: *undoneWithAll
    result: patched
    patched: [*all]
  - name: an unfit node that shares a taint does not take the agent off the fit ones
    nodes: [*gpu, *windows, *windowsGpu]
    old: *injected
    object: {metadata: *notedAll, spec: {template: {spec: {runtimeClassName: kata}}}}
    result: patched
    patched: [*forGpu]
    says: "leaves 1 node: 1 windows"
  - name: nor does repair, and the finding stays
    stage: audit
    nodes: [*gpu, *windowsGpu]
    object:
      metadata: {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists","effect":"NoExecute"},{"key":"nvidia.com/gpu","operator":"Exists"}]'}}
      spec: {template: {spec: {runtimeClassName: kata, tolerations: [*evictions, *forGpu]}}}
    result: violation
    severity: high
    says: "it reaches 1 unfit node: 1 windows; add kubernetes.io/os: linux"
  - name: with no fence a new agent reaches neither, and is told
    config: *every
    nodes: [*gpu, *windowsGpu]
    object: *unfenceable
    result: warned
    says: "add kubernetes.io/os: linux to its nodeSelector"
  - name: a fence tells the two apart
    config: {rules: {toleration: {taints: [nvidia.com/gpu]}}}
    nodes: [*gpu, *windowsGpu]
    object: *plain
    result: patched
    patched: [*forGpu]
    fence: windows
    says: "reaches 1 more node: 1 nvidia.com/gpu; it keeps off 1 node: 1 windows"
  - name: to rule out one system is not to ask for Windows
    nodes: [*windows]
    object: {metadata: {name: agent}, spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: NotIn, values: [darwin]}]}]}}}}}}}
    result: patched
    patched: [*all]
    fence: windows
    says: "keeps off 1 node: 1 windows"
  - name: to list Windows is
    nodes: [*windows]
    object: {metadata: {name: agent}, spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}}}}}
    result: patched
    patched: [*all]
    says: reaches 1 more node
    config: *every
  - name: additions that it holds on to keep their order
    nodes: [*gpu, *pci, *windowsGpu]
    old:
      metadata: &notedThree {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists","effect":"NoExecute"},{"key":"nvidia.com/gpu","operator":"Exists"},{"key":"pci","operator":"Exists"}]'}}
      spec: {template: {spec: {tolerations: &three [*evictions, *forGpu, {key: pci, operator: Exists}]}}}
    object: {metadata: *notedThree, spec: {template: {spec: {hostname: new}}}}
    result: patched
    patched: *three
    says: "leaves 1 node: 1 windows"
