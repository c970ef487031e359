shared:
  - &ref {apiVersion: example.com/v1, kind: Agent, name: main, uid: u1, controller: true}
  - &owned {name: agent, namespace: scan, ownerReferences: [*ref]}
  - &exempting {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}
  - &gpu {key: gpu, operator: Exists}
  - &ssd {key: ssd, operator: Exists}
  - &agent {apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}}
  - &wants_b {<<: *agent, spec: {nodeSelector: {pool: b}}}
  - &wants_gpu {<<: *agent, spec: {tolerations: [*gpu]}}
  - &in_a {template: {spec: {nodeSelector: {pool: a}}}}
  - &in_b {template: {spec: {nodeSelector: {pool: b}}}}
  - &empty {template: {spec: {}}}
  - &by_selector {name: agent, owner: {kind: Agent}, nodeSelector: /spec/nodeSelector}
  - &selector {operators: [*by_selector]}
  - &tolerations {operators: [{name: agent, owner: {kind: Agent}, tolerations: /spec/tolerations}]}
  - &exemption {old: {metadata: *owned, spec: *empty}, object: {metadata: *exempting, spec: *empty}}
  - &edit {config: *selector, old: *agent, object: *wants_b}
  - &follower {apiVersion: apps/v1, kind: DaemonSet, metadata: *owned}
  - &exact_selector
    operators: [{name: agent, owner: {kind: Agent}, links: [{from: /spec/nodeSelector, to: nodeSelector, exact: true}]}]
  - &tolerations_link {name: agent, owner: {kind: Agent}, links: [{from: /spec/tolerations, to: tolerations, exact: true}]}
  - &in_b_by_affinity
    template:
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [b]}]}]
  - &operator system:serviceaccount:scan:operator

cases:
  - name: an audit's finding with a profile is repaired
    stage: audit
    config: *selector
    object: {metadata: *owned, spec: *in_a}
    related: [*wants_b]
    result: violation
    says: 'DaemonSet scan/agent: nodeSelector "pool" is "a", but Agent scan/main wants "b"; match it, or edit the Agent'
    repairs: true
  - name: with no profile it is a guess, and is not
    stage: audit
    object: {metadata: *owned, spec: *in_a}
    related: [*wants_b]
    result: violation
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; match it, or edit the Agent
  - name: a DaemonSet with no pod is left to the API server
    object: {metadata: *owned}
    related: [*wants_b]
    result: allowed
  - name: a null label is no label, and arch may be extra
    object: {metadata: *owned, spec: {template: {spec: {nodeSelector: {pool: b, zone: null, kubernetes.io/arch: arm64}}}}}
    related: [*wants_b]
    result: allowed
  - name: with no profile no other key may be extra
    object: {metadata: *owned, spec: {template: {spec: {nodeSelector: {pool: b, zone: a}}}}}
    related: [*wants_b]
    result: denied
    says: nodeSelector "zone" is "a", but Agent scan/main wants none
  - name: a reference with no UID means the owner of that name
    object: {metadata: {name: agent, ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: main}]}, spec: *in_a}
    related: [*wants_b]
    result: denied
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"
  - name: a profile can adopt an owner of Kubernetes' own
    config: {operators: [{name: a, owner: {kind: ConfigMap}, nodeSelector: /data}]}
    object: {metadata: {name: agent, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: main}]}, spec: *in_a}
    related: [{apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {pool: b}}]
    result: denied
    says: nodeSelector "pool" is "a", but ConfigMap main wants "b"
  - name: what no profile of its kind covers is left alone
    config: {operators: [{<<: *by_selector, daemonSets: [x]}, {<<: *by_selector, name: second, daemonSets: [z]}, {name: ownerless}]}
    object: {metadata: *owned, spec: *in_a}
    related: [*wants_b]
    result: allowed
  - name: tolerations that are not maps are unknown
    config: *tolerations
    object: {metadata: *owned, spec: *empty}
    related: [{<<: *agent, spec: {tolerations: [gpu]}}]
    result: unknown
    says: >-
      DaemonSet scan/agent: tolerations are not checked, because /spec/tolerations of Agent scan/main
      is not a list of tolerations; correct the profile agent
  - name: a new toleration is denied beside old drift
    config: *tolerations
    old: {metadata: *owned, spec: *empty}
    object: {metadata: *owned, spec: {template: {spec: {tolerations: [*ssd]}}}}
    related: [*wants_gpu]
    result: denied
    says: >-
      DaemonSet scan/agent: tolerations are [{"key":"ssd","operator":"Exists"}], but Agent scan/main
      wants [{"key":"gpu","operator":"Exists"}]; edit the Agent instead.
  - name: dropping the reference does not hide new tolerations
    config: *tolerations
    old: {metadata: *owned, spec: {template: {spec: {tolerations: [*gpu]}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {tolerations: [*ssd]}}}}
    related: [*wants_gpu]
    result: denied
    says: >-
      tolerations are [{"key":"ssd","operator":"Exists"}], but Agent scan/main wants
      [{"key":"gpu","operator":"Exists"}]
  - name: dropping only the reference asks nothing of the former owner
    old: {metadata: *owned, spec: *in_a}
    object: {metadata: {name: agent}, spec: *in_a}
    related: [*wants_b]
    result: allowed
  - name: dropping the reference does not hide an exemption
    old: {metadata: *owned, spec: *in_b}
    object: {metadata: {name: agent, annotations: {holdfast.dev/ignore: placement}}, spec: *in_b}
    related: [*wants_b]
    result: denied
    says: >-
      DaemonSet scan/agent: adding "placement" to holdfast.dev/ignore would free it from Agent
      scan/main; edit the owner instead.
  - name: an owner with a say in the tolerations guards the exemption
    <<: *exemption
    config: *tolerations
    related: [*agent]
    result: denied
    says: adding "placement" to holdfast.dev/ignore would free it from Agent scan/main
  - name: an owner with no say does not
    <<: *exemption
    related: [*agent]
    result: allowed
  - name: nor one whose tolerations cannot be read
    <<: *exemption
    config: *tolerations
    related: [{<<: *agent, spec: {tolerations: gpu}}]
    result: unknown
    says: tolerations are not checked, because /spec/tolerations of Agent scan/main is not a list of tolerations
  - name: nor one whose profile leaves the DaemonSet out
    <<: *exemption
    config: {operators: [{<<: *by_selector, daemonSets: [other]}]}
    related: [*wants_b]
    result: allowed
  - name: with no group to break glass, none is offered
    config: {breakGlassGroups: ["a*", "!ab"]}
    object: {metadata: *owned, spec: *in_a}
    related: [*wants_b]
    result: denied
    says: 'DaemonSet scan/agent: nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent instead.'
    neverSays: break glass
  - name: a writer with many groups is not shown them all
    groups: [a, b, c, d, e, f, g, h, i]
    object: {metadata: *owned, spec: *in_a}
    related: [*wants_b]
    result: denied
    says: --as-group=holdfast:break-glass --as-group=YOUR-ADMIN-GROUP
  - name: a denial lists eight findings and counts the rest
    object: {metadata: *owned, spec: *empty}
    related: [{<<: *agent, spec: {nodeSelector: {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x, i: x, j: x}}}]
    result: denied
    says: '"h" is absent, but Agent scan/main wants "x"; edit the Agent instead. And 2 more. To create it with any tool, give it the annotation'
  - name: a null group is not shown
    groups: [null, a]
    object: {metadata: *owned, spec: *in_a}
    related: [*wants_b]
    result: denied
    says: --as-group=holdfast:break-glass --as-group=a
  - name: only the first few words of an exemption are checked for spelling
    object: {metadata: {name: a, annotations: {holdfast.dev/ignore: "rbac,,,,,,,,,,,,,,,,,,,,,,,,typo"}}, spec: *empty}
    result: allowed
    quiet: true

  - name: a profile's nodeSelector may be written as a node affinity
    config: *selector
    user: *operator
    object: {metadata: *owned, spec: *in_b_by_affinity}
    related: [*wants_b]
    result: allowed
  - name: as may that of the same link
    config: *exact_selector
    user: *operator
    object: {metadata: *owned, spec: *in_b_by_affinity}
    related: [*wants_b]
    result: allowed
  - name: but not as an affinity for another value
    config: *selector
    user: *operator
    object: {metadata: *owned, spec: *in_b_by_affinity}
    related: [{<<: *agent, spec: {nodeSelector: {pool: c}}}]
    result: denied
    says: nodeSelector "pool" is absent, but Agent scan/main wants "c"
  - name: dropping that affinity is new drift
    config: *selector
    old: {metadata: *owned, spec: *in_b_by_affinity}
    object: {metadata: *owned, spec: *empty}
    related: [*wants_b]
    result: denied
    says: nodeSelector "pool" is absent, but Agent scan/main wants "b"; edit the Agent instead
  - name: under a link too
    config: *exact_selector
    user: *operator
    old: {metadata: *owned, spec: *in_b_by_affinity}
    object: {metadata: *owned, spec: *empty}
    related: [*wants_b]
    result: denied
    says: nodeSelector is absent, but Agent scan/main wants {"pool":"b"}
  - name: with no profile a key that was there before is no finding
    old: {metadata: *owned, spec: &in_b_and_zone {template: {spec: {nodeSelector: {pool: b, zone: a}}}}}
    object: {metadata: *owned, spec: *in_b_and_zone}
    related: [*wants_b]
    result: allowed
  - name: a profile's key yields to a link that wants something else
    config: {operators: [{<<: *by_selector, links: [{from: /spec/agent/nodeSelector, to: nodeSelector}]}]}
    user: *operator
    object: {metadata: *owned, spec: *in_a}
    related: [{<<: *agent, spec: {nodeSelector: {pool: b}, agent: {nodeSelector: {pool: a}}}}]
    result: unknown
    says: want different values
  - name: an unreadable owner further up does not hide a profile's tolerations
    stage: audit
    config:
      operators:
        - {name: agent, owner: {kind: Agent}, tolerations: /spec/tolerations}
        - {name: fleet, owner: {kind: Fleet}, links: [{from: /spec/nodeSelector, to: nodeSelector}]}
    object: {metadata: *owned, spec: *empty}
    related:
      - <<: *wants_gpu
        metadata: {name: main, namespace: scan, uid: u1, ownerReferences: [{apiVersion: example.com/v1, kind: Fleet, name: f}]}
    result: violation
    says: tolerations are absent, but Agent scan/main wants
    paths: [/spec/template/spec/nodeSelector, /spec/template/spec/tolerations]
    repairs: true
  - name: an exact link allows the profile's extraTolerations
    config: &extra_ssd {operators: [{<<: *tolerations_link, extraTolerations: [*ssd]}]}
    object: {metadata: *owned, spec: {template: {spec: {tolerations: [*gpu, *ssd]}}}}
    related: [*wants_gpu]
    result: allowed
  - name: and no others, which a fix takes out
    config: *extra_ssd
    object: {metadata: *owned, spec: {template: {spec: {tolerations: [*gpu, *ssd, {key: spot, operator: Exists}]}}}}
    related: [*wants_gpu]
    result: denied
    says: Agent scan/main wants [{"key":"gpu","operator":"Exists"}]
    fixed: [*gpu, *ssd]
  - name: a fix puts the owner's tolerations in the owner's order
    stage: audit
    config: {operators: [*tolerations_link]}
    object: {metadata: *owned, spec: {template: {spec: {tolerations: [*ssd]}}}}
    related: [{<<: *agent, spec: {tolerations: [*gpu, *ssd]}}]
    result: violation
    says: Agent scan/main wants
    fixed: [*gpu, *ssd]
    repairs: true

  - name: a selector whose labels have empty values changes too
    <<: *edit
    old: {<<: *agent, spec: {nodeSelector: {node-role.kubernetes.io/worker: ""}}}
    object: {<<: *agent, spec: {nodeSelector: {node-role.kubernetes.io/wscan: ""}}}
    related: [*follower]
    result: warned
    says: 'must follow the change of /spec/nodeSelector from {"node-role.kubernetes.io/worker":""} to {"node-role.kubernetes.io/wscan":""}'
  - name: editing an owner names the DaemonSets that must follow
    <<: *edit
    related:
      - *follower
      - {<<: *follower, metadata: {name: unowned}}
      - {<<: *follower, metadata: {name: of-another, ownerReferences: [{<<: *ref, name: other}]}}
      - {<<: *follower, metadata: {name: of-a-former, ownerReferences: [{<<: *ref, uid: u0}]}}
    result: warned
    says: >-
      Agent scan/main: DaemonSet scan/agent must follow the change of /spec/nodeSelector from absent
      to {"pool":"b"}; holdfast audit shows whether that happened
  - name: it names ten of them
    <<: *edit
    related: [*follower, *follower, *follower, *follower, *follower, *follower, *follower, *follower, *follower, *follower, *follower]
    result: warned
    says: scan/agent and 1 more must follow
  - name: those that cannot be listed are still mentioned
    <<: *edit
    unreadable: true
    result: warned
    says: >-
      Agent scan/main: its DaemonSets, which could not be listed (timed out), must follow the change
      of /spec/nodeSelector from absent to {"pool":"b"}; holdfast audit shows whether that happened
  - name: those that the profile leaves out need not follow
    <<: *edit
    config: {operators: [{<<: *by_selector, daemonSets: [other]}]}
    related: [*follower]
    result: allowed
  - name: nor those whose own profile reads another field
    <<: *edit
    config: {operators: [{<<: *by_selector, name: own, daemonSets: [agent], nodeSelector: /spec/own}, *by_selector]}
    related: [*follower]
    result: allowed
  - name: an owner's tolerations count too
    config: *tolerations
    old: *agent
    object: *wants_gpu
    related: [*follower]
    result: warned
    says: the change of /spec/tolerations from absent to [{"key":"gpu","operator":"Exists"}]
  - name: an edit of another field says nothing
    <<: *edit
    object: *wants_gpu
    related: [*follower]
    result: allowed
  - name: an owner with no profile is not judged
    old: *agent
    object: *wants_b
    result: skipped
