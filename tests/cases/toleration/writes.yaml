shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &operator system:serviceaccount:scan:operator
  - &all {operator: Exists}
  - &gpu {key: gpu, operator: Exists, effect: NoSchedule}
  - &profile
    operators:
      - name: agent
        owner: {group: example.com, kind: Agent}
        daemonSets: ["agent*", "!agent-init"]
        nodeSelector: /spec/workload/nodeSelector
        tolerations: /spec/workload/tolerations
        extraNodeSelectorKeys: [example.com/ready]
  - &integrity
    {apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, name: example, uid: u2, controller: true}

cases:
  - name: evicted agent gets the catch-all
    object: {metadata: {name: node-ca}, spec: {template: {spec: {tolerations: [{effect: NoSchedule, operator: Exists}], nodeSelector: {kubernetes.io/os: linux}}}}}
    result: patched
    patched: [{effect: NoSchedule, operator: Exists}, *all]
    quiet: true
  - name: a catch-all needs nothing
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*gpu, *all]}}}}
    result: allowed
  - name: empty key and effect are a catch-all
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{key: "", effect: "", operator: Exists}]}}}}
    result: allowed
  - name: a time limit is no catch-all
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 30}]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: seconds alone are no catch-all
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{operator: Exists, tolerationSeconds: 0}]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: a key is no catch-all
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{key: gpu, operator: Exists}]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: an absent list is made, with a warning that no OS is selected
    object: {metadata: {name: agent}, spec: {template: {spec: {}}}}
    result: patched
    says: >-
      DaemonSet scan/agent: added the catch-all toleration, but nodeSelector has no
      kubernetes.io/os, so its pods now reach tainted Windows nodes too; select an OS, or annotate
      it with holdfast.dev/undo=toleration
    patched: [*all]
  - name: a null list is replaced
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: null}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
    patched: [*all]
  - name: node affinity selects an OS too
    object: {metadata: {name: agent}, spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}}}}}
    result: patched
    quiet: true
  - name: node affinity on another label selects no OS
    object: {metadata: {name: agent}, spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: a label edit starts no rollout
    old: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}]}}}}
    object: {metadata: {name: agent, labels: {a: b}}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}]}}}}
    result: warned
    says: >-
      DaemonSet scan/agent: tolerations are absent, so it lacks the catch-all {"operator":"Exists"}
      and a taint can evict its pods; add it to spec.template.spec.tolerations (Holdfast waits for
      the next rollout, so as not to start one)
  - name: an image change is no proof of a rollout
    old: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:2"}]}}}}
    result: warned
    says: Holdfast waits for the next rollout
  - name: a new argument is joined
    old: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:2", args: [-v]}]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: a reapply keeps what was injected
    old: {metadata: {name: agent, annotations: &noted {holdfast.dev/added-tolerations: '[{"operator":"Exists"}]'}}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}], tolerations: [*gpu, *all]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}], tolerations: [*gpu]}}}}
    result: patched
    patched: [*gpu, *all]
  - name: a reapply keeps the order
    old: {metadata: {name: agent, annotations: {holdfast.dev/added-tolerations: '[{"operator":"Exists"}]'}}, spec: {template: {spec: {tolerations: [*all, *gpu]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    result: patched
    patched: [*all, *gpu]
  - name: new tolerations get it last
    old: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*all, *gpu]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{key: x, operator: Exists}]}}}}
    result: patched
    patched: [{key: x, operator: Exists}, *all]
    says: added the catch-all toleration
  - name: warn mode does not patch
    config: {rules: {toleration: {mode: warn}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {}}}}
    result: warned
    says: tolerations are absent, so it lacks the catch-all {"operator":"Exists"} and a taint can evict its pods
  - name: ignore mode says nothing
    config: {rules: {toleration: {mode: ignore}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {}}}}
    result: skipped
  - name: the annotation exempts
    object: {metadata: {name: agent, annotations: {holdfast.dev/ignore: "placement, toleration"}}, spec: {template: {spec: {}}}}
    result: skipped
  - name: the annotation takes whole words
    object: {metadata: {name: agent, annotations: {holdfast.dev/ignore: tolerations}}, spec: {template: {spec: {}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: an excluded namespace is left alone
    object: {metadata: {name: agent, namespace: kube-system}, spec: {template: {spec: {}}}}
    result: skipped
  - name: the garbage collector is left alone
    user: system:serviceaccount:kube-system:generic-garbage-collector
    old: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {containers: [{name: c, image: "agent:2"}]}}}}
    result: skipped
  - name: an owner with no tolerations welcomes it
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: an owner with tolerations is not fought
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {tolerations: [*gpu]}}]
    result: warned
    says: >-
      DaemonSet scan/agent: tolerations are
      [{"key":"gpu","operator":"Exists","effect":"NoSchedule"}], so it lacks the catch-all
      {"operator":"Exists"} and a taint can evict its pods; none is added, because its operator would take it out again; add it to
      /spec/tolerations of Agent scan/main
  - name: the profile says where the owner lists them
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [*gpu]}}}]
    result: warned
    says: add it to /spec/workload/tolerations of Agent scan/main
  - name: catchAll never needs no lookup
    object: {metadata: {name: aide-example, ownerReferences: [*integrity]}, spec: {template: {spec: {}}}}
    unreadable: true
    result: warned
    says: add it to /spec/tolerations of FileIntegrity example
  - name: catchAll never is silent on what the profile does not cover
    object: {metadata: {name: aide-ini-example, ownerReferences: [*integrity]}, spec: {template: {spec: {}}}}
    result: allowed
  - name: an unreadable owner gets nothing injected
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    unreadable: true
    result: unknown
    says: >-
      DaemonSet scan/agent: tolerations are absent, so it lacks the catch-all {"operator":"Exists"} and a taint can evict its pods;
      none is added, because its owner Agent main is unknown (timed out)
  - name: a missing owner gets nothing injected
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    result: unknown
    says: none is added, because its owner Agent main does not exist
  - name: a timeout keeps the old catch-all
    old: {metadata: {name: agent, annotations: *noted, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*all]}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    unreadable: true
    result: patched
    patched: [*all]
  - name: a built-in owner is no operator
    object: {metadata: {name: agent, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: c, uid: u3}]}, spec: {template: {spec: {}}}}
    unreadable: true
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: several owners and no controller are unknown
    object: {metadata: {name: agent, ownerReferences: [{<<: *ref, controller: false}, {<<: *integrity, controller: false}]}, spec: {template: {spec: {}}}}
    result: unknown
    says: >-
      DaemonSet scan/agent: tolerations are absent, so it lacks the catch-all {"operator":"Exists"} and a taint can evict its pods;
      none is added, because it has several owners, and none is marked as the controller
  - name: pods that reach tainted nodes already get no warning
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [{operator: Exists, effect: NoSchedule}]}}}}
    result: patched
    quiet: true
