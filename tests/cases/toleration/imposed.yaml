shared:
  - &all {operator: Exists}
  - &evictions {operator: Exists, effect: NoExecute}
  - &every {rules: {toleration: {taints: ["*"]}}}
  - &worker {metadata: {name: worker, labels: {kubernetes.io/os: linux, role: worker}}}
  - &master
    metadata: {name: master, labels: {kubernetes.io/os: linux}}
    spec: {taints: [{key: master, effect: NoSchedule}]}
  - &openshiftMaster {<<: *master, metadata: {name: master, labels: {node.openshift.io/os_id: rhcos}}}
  - &gpuWorker
    metadata: {name: gpu, labels: {kubernetes.io/os: linux, role: worker}}
    spec: {taints: [{key: gpu, effect: NoSchedule}]}
  - &project {apiVersion: v1, kind: Namespace, metadata: {name: scan, annotations: {openshift.io/node-selector: role=worker}}}
  - &namespace {apiVersion: v1, kind: Namespace, metadata: {name: scan, annotations: {scheduler.alpha.kubernetes.io/node-selector: role=worker}}}
  - &kata {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, scheduling: {nodeSelector: {role: worker}}}
  - &plain {metadata: {name: agent}, spec: {template: {spec: {}}}}
  - &lasting {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*evictions]}}}}
  - &noted {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists"}]'}}
  - &inKata {runtimeClassName: kata, nodeSelector: {kubernetes.io/os: linux}}
  - &sandboxed {metadata: {name: agent}, spec: {template: {spec: {<<: *inKata, tolerations: [*evictions]}}}}
  - &audit {stage: audit, config: *every}

cases:
  - {<<: *audit, name: staying off a node that is asked for is high, nodes: [*worker, *master], object: *lasting, result: violation, severity: high, says: lacks, repairs: true}
  - {<<: *audit, name: but not where its namespace keeps it off, nodes: [*worker, *master], related: [*namespace], object: *lasting, result: clean}
  - {<<: *audit, name: or its RuntimeClass, nodes: [*worker, *master], related: [*kata], object: *sandboxed, result: clean}
  - <<: *audit
    name: on OpenShift the catch-all would not bring it there
    nodes: [*worker, *openshiftMaster]
    related: [*project]
    object: *lasting
    result: violation
    severity: low
    says: lacks the catch-all
    repairs: true
  - name: so it gets that unasked
    nodes: [*worker, *openshiftMaster]
    related: [*project]
    object: *plain
    result: patched
    patched: [*all]
    says: reaches no more nodes today
    neverSays: keeps off
  - name: elsewhere it would get a pod there, even so
    nodes: [*worker, *master]
    related: [*project]
    object: *plain
    result: patched
    patched: [*evictions]
    says: "keeps off 1 node: 1 master"
    neverSays: if it belongs there
  - name: taints brings it only to the nodes of its RuntimeClass
    config: *every
    nodes: [*gpuWorker, *master]
    related: [*kata]
    object: *sandboxed
    result: patched
    patched: [*evictions, {key: gpu, operator: Exists}]
    says: "reaches 1 more node: 1 gpu; it keeps off 1 node: 1 master"
  - <<: *audit
    name: and not to those whose taint other nodes share
    nodes: [*gpuWorker, {<<: *gpuWorker, metadata: {name: other, labels: {kubernetes.io/os: linux}}}]
    related: [*kata]
    object: *sandboxed
    result: violation
    says: 'repeat the node selectors {"RuntimeClass":{"role":"worker"}} in its nodeSelector'
  - name: the tolerations of a RuntimeClass give a DaemonSet no pod
    config: *every
    nodes: [*gpuWorker]
    related: [{<<: *kata, scheduling: {tolerations: [{key: gpu, operator: Exists}]}}]
    object: *sandboxed
    result: patched
    says: "reaches 1 more node: 1 gpu"
  - name: a RuntimeClass that cannot be read brings it nowhere
    config: *every
    nodes: [*gpuWorker]
    unreadable: true
    object: {metadata: {name: agent}, spec: {template: {spec: *inKata}}}
    result: patched
    patched: [*evictions]
    says: reaches no more nodes today
  - {<<: *audit, name: and is an unknown, nodes: [*gpuWorker], unreadable: true, object: *sandboxed, result: unknown, says: its RuntimeClass cannot be read}
  - <<: *audit
    name: nor does it take the pod off a node
    nodes: [*gpuWorker]
    unreadable: true
    object: {metadata: *noted, spec: {template: {spec: {<<: *inKata, tolerations: [*all]}}}}
    result: clean
  - <<: *audit
    name: or let repair bring it back to one
    nodes: [*gpuWorker]
    unreadable: true
    object: {metadata: *noted, spec: {template: {spec: *inKata}}}
    result: violation
    severity: medium
    says: so it has lost
