shared:
  - &all {operator: Exists}
  - &evictions {operator: Exists, effect: NoExecute}
  - &worker {metadata: {name: worker, labels: {kubernetes.io/os: linux, pool: web}}}
  - &gpu
    metadata: {name: gpu, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: gpu, effect: NoSchedule}]}
  - &vault
    metadata: {name: vault, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: vault, effect: NoExecute}]}
  - &starting
    metadata: {name: starting, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: node.cilium.io/agent-not-ready, effect: NoExecute}]}
  - &gke {metadata: {name: gke, labels: {kubernetes.io/os: linux, cloud.google.com/gke-nodepool: a}}}
  - &arm
    metadata: {name: arm, labels: &armLabels {kubernetes.io/os: linux, kubernetes.io/arch: arm64, cloud.google.com/gke-nodepool: b}}
    spec: {taints: [{key: kubernetes.io/arch, value: arm64, effect: NoSchedule}]}
  - &plain {metadata: {name: agent}, spec: {template: {spec: {}}}}
  - &noted {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists"}]'}}
  - &injected {metadata: *noted, spec: {template: {spec: {tolerations: [*all]}}}}
  - &restarted {metadata: *noted, spec: {template: {metadata: {annotations: {at: now}}, spec: {}}}}
  - &forGpu {key: gpu, operator: Exists}
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &owner {apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}
  - &byZone {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: DoesNotExist}]}]}}}
  - &armFence {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: NotIn, values: [arm64, added-by-holdfast]}]}]}}}

cases:
  - name: a tainted node leaves it only the toleration of evictions
    nodes: [*worker, *gpu]
    object: *plain
    result: patched
    patched: [*evictions]
    fence: windows
    says: "reaches no more nodes today; it keeps off 1 node: 1 gpu; if it belongs there"
  - name: a node that evicts leaves it nothing
    nodes: [*worker, *vault]
    object: *plain
    result: warned
    says: "Holdfast adds no toleration, so that it keeps off 1 node: 1 vault"
  - name: nodes that cannot be read leave it nothing
    nodes: unreadable
    object: *plain
    result: unknown
    says: the nodes cannot be read
  - name: but it keeps what it has
    nodes: unreadable
    old: *injected
    object: *restarted
    result: patched
    patched: [*all]
  - name: it waits for a node that is starting
    nodes: [*worker, *starting]
    object: *plain
    result: warned
    says: "keeps off 1 node: 1 node.cilium.io/agent-not-ready"
  - name: on the host's network it need not
    nodes: [*worker, *starting]
    object: {metadata: {name: agent}, spec: {template: {spec: {hostNetwork: true}}}}
    result: patched
    patched: [*all]
    says: added the catch-all
  - name: a port on the host's network is a host port
    nodes: [*worker]
    object: {metadata: {name: agent}, spec: {template: {spec: {hostNetwork: true, initContainers: [{name: c, restartPolicy: Always, ports: [{containerPort: 80}]}]}}}}
    result: patched
    patched: [*evictions]
    says: reaches no more nodes today
  - name: both hard effects are as good as the catch-all
    stage: audit
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{operator: Exists, effect: NoSchedule}, *evictions]}}}}
    result: clean
  - name: a rollout keeps it on the nodes that additions brought it to
    nodes: [*gke, *arm, *gpu]
    old: *injected
    object: *restarted
    result: patched
    patched: [*all]
    fence: windows, sandbox
    says: reaches no more nodes today
  - name: a missing fence alone is no reason to roll
    stage: audit
    nodes: [*gke, *arm, *gpu]
    object: *injected
    result: clean
  - name: a toleration that the writer drops is not made up for
    nodes: [*worker, *gpu]
    old: {metadata: *noted, spec: {template: {spec: {tolerations: [*forGpu, *all]}}}}
    object: {metadata: *noted, spec: {template: {spec: {}}}}
    result: patched
    patched: [*evictions]
    says: "keeps off 1 node: 1 gpu"
  - name: an affinity of its own gets the fence too
    nodes: [*worker]
    related: [*owner]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {affinity: *byZone}}}}
    result: patched
    patched: [*all]
    fence: windows
    says: reaches no more nodes today
  - name: with no fence there is no wildcard
    nodes: [*worker]
    object: &sandboxed {metadata: {name: agent}, spec: {template: {spec: {runtimeClassName: kata}}}}
    result: warned
    says: "Windows nodes that join later; add kubernetes.io/os: linux to its nodeSelector"
  - name: which is a low finding
    stage: audit
    nodes: [*worker]
    object: *sandboxed
    result: violation
    severity: low
    says: "Windows nodes that join later; add kubernetes.io/os: linux to its nodeSelector"
  - name: a term that selects no node still selects none
    nodes: [*worker]
    object: {metadata: {name: agent}, spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}}}}}
    result: patched
    fence: ""
    says: reaches no more nodes today
  - name: a pod that comes to ask for fenced nodes gets them, in any mode
    config: {rules: {toleration: {mode: ignore}}}
    nodes: [*gke, *arm]
    old: &fenced {metadata: *noted, spec: {template: {spec: {affinity: *armFence, tolerations: [*all]}}}}
    object: {metadata: *noted, spec: {template: {spec: {affinity: *armFence, tolerations: [{key: kubernetes.io/arch, operator: Exists}, *all]}}}}
    result: patched
    says: to suit the pod's new placement
    fence: windows, sandbox
  - name: to name the taint is to ask for those nodes
    config: {rules: {toleration: {taints: ["*", kubernetes.io/arch]}}}
    nodes: [*gke, *arm]
    object: *plain
    result: patched
    fence: windows, sandbox
    says: "reaches 1 more node: 1 kubernetes.io/arch"
  - name: a fence that has come to take away a node of its own is a finding
    stage: audit
    nodes: [*gke, {metadata: {name: open, labels: *armLabels}}]
    object: *fenced
    result: violation
    severity: medium
    says: "keeps it off 1 node: 1 arm64"
  - name: an exact link does not count the fence
    rule: placement
    stage: audit
    config: {operators: [{name: agent, owner: {group: example.com, kind: Agent}, links: [{from: /spec/affinity, to: affinity, exact: true}]}]}
    related: [*owner]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {affinity: *armFence}}}}
    result: clean
  - name: an eviction is high though the owner decides
    stage: audit
    nodes: [*worker, *vault]
    related: [{<<: *owner, spec: {tolerations: [*forGpu]}}]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*forGpu]}}}}
    observed: {evictions: {vault: vault}}
    result: violation
    severity: high
    says: "a taint has evicted it from vault (vault); add it to /spec/tolerations of Agent scan/main"
  - name: an eviction that the config wants is none
    stage: audit
    config: {rules: {toleration: {taints: ["*", "!vault"]}}}
    nodes: [*worker, *vault]
    object: *plain
    observed: {evictions: {vault: vault}}
    result: clean
  - name: a whitelist that has come to refuse an addition is high
    stage: audit
    nodes: [*worker]
    related: [{apiVersion: v1, kind: Namespace, metadata: {name: scan, annotations: {scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"key":"team","operator":"Exists"}]'}}}]
    object: *injected
    result: violation
    severity: high
    repairs: true
    says: the toleration whitelist of its namespace refuses its pods for what Holdfast added
  - name: Helm 3 carries along only a list that its manifest lacks
    manager: helm
    config: {rules: {toleration: {taints: [gpu]}}}
    nodes: [*worker]
    old: {metadata: *noted, spec: {template: {spec: {tolerations: [{key: own}, *all]}}}}
    object: {metadata: *noted, spec: {template: {spec: {hostname: new, tolerations: [{key: own}, *all]}}}}
    result: patched
    patched: [{key: own}, *all]
  - name: a fence goes with the next rollout once its owner lists what was added
    nodes: [*gke, *arm]
    related: [{<<: *owner, spec: {tolerations: [*all]}}]
    old: {metadata: {<<: *noted, ownerReferences: [*ref]}, spec: {template: {spec: {affinity: *armFence, tolerations: [*all]}}}}
    object: {metadata: {<<: *noted, ownerReferences: [*ref]}, spec: {template: {spec: {hostname: new, tolerations: [*all]}}}}
    result: patched
    patched: [*all]
    fence: ""
