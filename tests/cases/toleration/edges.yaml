shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &all {operator: Exists}
  - &os {key: kubernetes.io/os, operator: In, values: [linux]}
  - &pool {key: pool, operator: Exists}
  - &owned {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}}}}}
  - &agent {apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}}
  - &link {from: /spec/taintsAllowed, to: tolerations}
  - &by_fleet {operators: [{name: fleet, owner: {kind: Fleet}, links: [*link]}]}
  - &of_fleet
    <<: *agent
    metadata: {name: main, namespace: scan, uid: u1, ownerReferences: [{apiVersion: example.com/v1, kind: Fleet, name: f}]}
  - &fleet {apiVersion: example.com/v1, kind: Fleet, metadata: {name: f, namespace: scan}}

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

  - name: an owner's list in snake case holds additions back
    object: *owned
    related: [{<<: *agent, spec: {agent_tolerations: [*pool]}}]
    result: warned
    says: /spec/agent_tolerations of Agent scan/main
  - name: an empty one does not
    object: *owned
    related: [{<<: *agent, spec: {agent_tolerations: []}}]
    result: patched
    quiet: true
  - name: one in a map by component does
    object: *owned
    related: [{<<: *agent, spec: {podTolerations: {agent: [*pool]}}}]
    result: warned
    says: /spec/podTolerations/agent of Agent scan/main
  - name: and one in a part that is off, or is named for another workload
    object: *owned
    related: [{<<: *agent, spec: {web: {enabled: false, tolerations: [*pool]}}}]
    result: warned
    says: /spec/web/tolerations of Agent scan/main
  - name: and one beside requests and limits
    object: *owned
    related: [{<<: *agent, spec: {resources: {limits: {cpu: 1}, pod: {tolerations: [*pool]}}}}]
    result: warned
    says: /spec/resources/pod/tolerations of Agent scan/main
  - name: and one too deep to be read
    object: *owned
    related: [{<<: *agent, spec: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {a: {tolerations: [*pool]}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}}]
    result: warned
    says: the tolerations of Agent scan/main
  - name: and one of any name that a link is from
    config: {operators: [{name: agent, owner: {kind: Agent}, links: [*link]}]}
    object: *owned
    related: [{<<: *agent, spec: {taintsAllowed: [*pool]}}]
    result: warned
    says: /spec/taintsAllowed of Agent scan/main
  - name: unless that link is for other workloads
    config: {operators: [{name: agent, owner: {kind: Agent}, links: [{<<: *link, names: [web]}]}]}
    object: *owned
    related: [{<<: *agent, spec: {taintsAllowed: [*pool]}}]
    result: patched
    quiet: true
  - name: where the linked list is empty another may be in use
    config: {operators: [{name: agent, owner: {kind: Agent}, links: [*link]}]}
    object: *owned
    related: [{<<: *agent, spec: {web: {tolerations: [*pool]}}}]
    result: warned
    says: /spec/web/tolerations of Agent scan/main
  - name: but not under an exact link
    config: {operators: [{name: agent, owner: {kind: Agent}, links: [{<<: *link, exact: true}]}]}
    object: *owned
    related: [{<<: *agent, spec: {web: {tolerations: [*pool]}}}]
    result: patched
    quiet: true
  - name: a linked list may be in an owner further up
    config: *by_fleet
    object: *owned
    related: [*of_fleet, {<<: *fleet, spec: {taintsAllowed: [*pool]}}]
    result: warned
    says: /spec/taintsAllowed of Fleet scan/f
  - name: which may list none
    config: *by_fleet
    object: *owned
    related: [*of_fleet, *fleet]
    result: patched
    quiet: true
  - name: while that one is missing nothing is added
    config: *by_fleet
    object: *owned
    related: [*of_fleet]
    result: unknown
    says: its owner Fleet f does not exist
