shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &all {operator: Exists}
  - &os {key: kubernetes.io/os, operator: In, values: [linux]}
  - &pool {key: pool, operator: Exists}

cases:
  - name: a selected OS needs no warning
    object: {metadata: {name: a}, spec: {template: {spec: {nodeSelector: {pool: a, beta.kubernetes.io/os: linux}}}}}
    result: patched
    quiet: true
  - name: another selector does not stand in for an OS
    object: {metadata: {generateName: a-}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    result: patched
    says: 'DaemonSet scan/a-: added the catch-all toleration, but nodeSelector has no kubernetes.io/os'
  - name: an OS may stand anywhere in an affinity term
    object: {metadata: {name: a}, spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [*os, *pool]}]}}}}}}}
    result: patched
    quiet: true
  - name: tolerating one key, or for a while, did not already reach every node
    object: {metadata: {name: a}, spec: {template: {spec: {tolerations: [{key: a, operator: Exists, effect: NoSchedule}, {operator: Exists, effect: NoSchedule, tolerationSeconds: 1}]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: one that no taint evicts is not said to be evicted
    stage: audit
    object: {metadata: {name: a}, spec: {template: {spec: {tolerations: [{operator: Exists, effect: NoExecute}]}}}}
    result: violation
    says: >-
      DaemonSet scan/a: tolerations are [{"operator":"Exists","effect":"NoExecute"}], so it lacks
      the catch-all {"operator":"Exists"}; add it to spec.template.spec.tolerations
    repairs: true
  - name: a Deployment gets none
    old: {kind: Deployment, metadata: {name: a}, spec: {template: {spec: {}}}}
    object: {kind: Deployment, metadata: {name: a}, spec: {template: {spec: {priority: 1}}}}
    result: skipped
  - name: an empty key with Equal is no catch-all
    object: {metadata: {name: a}, spec: {template: {spec: {tolerations: [{operator: Equal}]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: a DaemonSet with no pod is left to the API server
    object: {metadata: {name: a}}
    result: allowed
  - name: dropping the rollout mark is no rollout to join
    config: {rules: {rollout: {mode: ignore}}}
    old: {metadata: {name: a}, spec: {template: {metadata: {labels: {app: a}, annotations: {holdfast.dev/rollout-digest: d}}, spec: {}}}}
    object: {metadata: {name: a}, spec: {template: {metadata: {labels: {app: a}}, spec: {}}}}
    result: warned
    says: Holdfast waits for the next rollout, so as not to start one
  - name: a new selector is a rollout to join
    old: {metadata: {name: a}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    object: {metadata: {name: a}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: so is a new toleration
    old: {metadata: {name: a}, spec: {template: {spec: {}}}}
    object: {metadata: {name: a}, spec: {template: {spec: {tolerations: [*pool]}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
    patched: [*pool, *all]
  - name: a profile's pointer does not speak for a DaemonSet that it leaves out
    config: {operators: [{name: agent, owner: {kind: Agent}, daemonSets: [other], tolerations: /spec/own}]}
    object: {metadata: {name: a, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main}, spec: {own: [*pool]}}]
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: an exemption must name the whole rule
    object: {metadata: {name: a, annotations: {holdfast.dev/ignore: "tolerating"}}, spec: {template: {spec: {}}}}
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
  - name: an audit finds what is missing, and repair adds it
    stage: audit
    object: {metadata: {name: a}, spec: {template: {spec: {}}}}
    result: violation
    says: >-
      DaemonSet scan/a: tolerations are absent, so it lacks the catch-all {"operator":"Exists"} and
      a taint can evict its pods; add it to spec.template.spec.tolerations
    repairs: true
    fixed: [*all]
  - name: what is unknown is never repaired
    stage: audit
    object: {metadata: {name: a, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    unreadable: true
    result: unknown
    says: none is added, because its owner Agent main is unknown (timed out)
  - name: three pods that are replaced three times are fought over
    stage: audit
    object: {metadata: {name: a}, spec: &settled {template: {spec: {tolerations: [*all]}}}, status: {desiredNumberScheduled: 3}}
    observed: {podsReplaced: [1, 1000, 1010, 1020]}
    now: 1030
    result: violation
    recheck: 1900
    says: its operator seems to delete them
  - name: one pod that is replaced three times is not
    stage: audit
    object: &single {metadata: {name: a}, spec: *settled, status: {desiredNumberScheduled: 1}}
    observed: {podsReplaced: [1000, 1010, 1020]}
    now: 1030
    result: clean
  - name: after six times it may be
    stage: audit
    object: *single
    observed: {podsReplaced: [1000, 1001, 1002, 1003, 1010, 1020]}
    now: 1030
    result: violation
    recheck: 1900
    says: its operator may be deleting them
