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
  - name: stale placement is denied, even to the operator
    user: *operator
    object: {metadata: {name: aide-ds-example, ownerReferences: [*integrity]}, spec: {template: {spec: {nodeSelector: {node-role.kubernetes.io/worker: ""}}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: example, namespace: scan, uid: u2}, spec: {nodeSelector: {node-role.kubernetes.io/wscan: ""}}}]
    result: denied
    says: >-
      DaemonSet scan/aide-ds-example: nodeSelector "node-role.kubernetes.io/wscan" is absent, but
      FileIntegrity scan/example wants ""; edit the FileIntegrity instead.
    paths: [/spec/template/spec/nodeSelector/node-role.kubernetes.io~1wscan]
  - name: fresh placement passes
    user: *operator
    object: {metadata: {name: aide-ds-example, ownerReferences: [*integrity]}, spec: {template: {spec: {nodeSelector: {node-role.kubernetes.io/wscan: ""}}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: example, namespace: scan, uid: u2}, spec: {nodeSelector: {node-role.kubernetes.io/wscan: ""}}}]
    result: allowed
  - name: a DaemonSet that the profile does not cover is left alone
    object: {metadata: {name: aide-ini-example, ownerReferences: [*integrity]}, spec: {template: {spec: {nodeSelector: {node-role.kubernetes.io/worker: ""}}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: example, namespace: scan, uid: u2}, spec: {nodeSelector: {node-role.kubernetes.io/wscan: ""}}}]
    result: allowed
  - name: the message gives both values and the way out
    groups: [admins, "site ops", "system:authenticated"]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: >-
      DaemonSet scan/agent: nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent
      instead. To create it with any tool, give it the annotation 'holdfast.dev/unlock: 20
  - name: break-glass keeps the writer's groups
    groups: [admins, "site ops", "system:authenticated"]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: >-
      To break glass, repeat the command with --as=alice --as-group=holdfast:break-glass
      --as-group=admins --as-group='site ops'
  - name: a match passes
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: allowed
  - name: with no profile automation is only warned
    user: *operator
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: warned
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent instead
  - name: a cloud add-on manager is automation
    user: eks:addon-manager
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: warned
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent instead
  - name: system:admin is a person
    user: system:admin
    groups: ["system:masters"]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: >-
      To break glass, repeat the command with --as=system:admin
      --as-group=holdfast:break-glass --as-group=system:masters
  - name: the automation list is configurable
    config: {automation: [ci-*]}
    user: ci-main
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: warned
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent instead
  - name: break-glass passes with a warning
    groups: ["holdfast:break-glass"]
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: break_glass
    says: >-
      allowed by break-glass: DaemonSet scan/agent: nodeSelector "pool" is "a", but Agent scan/main
      wants "b"; edit the Agent instead
  - name: warn mode only warns
    config: {rules: {placement: {mode: warn}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: warned
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent instead
  - name: with no profile an empty selector has no say
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {}}}]
    result: allowed
  - name: with no profile a selector of another shape has no say
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {matchLabels: {pool: b}}}}]
    result: allowed
  - name: with no profile tolerations are not compared
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}, tolerations: [*gpu]}}]
    result: allowed
  - name: with a profile an absent selector means empty
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    result: denied
    says: 'DaemonSet scan/agent: nodeSelector "pool" is "a", but Agent scan/main wants none; edit the Agent instead.'
  - name: a missing key is a finding
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {nodeSelector: {pool: b, zone: ""}}}}]
    result: denied
    says: >-
      nodeSelector "pool" is absent, but Agent scan/main wants "b"; edit the Agent instead.
      DaemonSet scan/agent: nodeSelector "zone" is absent, but Agent scan/main wants ""
    paths: [/spec/template/spec/nodeSelector/pool, /spec/template/spec/nodeSelector/zone]
  - name: os, arch and the extra keys may be extra
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b, kubernetes.io/os: linux, kubernetes.io/arch: arm64, example.com/ready: "1"}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {nodeSelector: {pool: b}}}}]
    result: allowed
  - name: automation may have any extra, which another webhook may have added
    config: *profile
    user: *operator
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b, team: a}, tolerations: [*gpu]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {nodeSelector: {pool: b}}}}]
    result: allowed
  - name: an OS that the owner names must match
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {kubernetes.io/os: linux}}}]
    result: denied
    says: nodeSelector "kubernetes.io/os" is "windows", but Agent scan/main wants "linux"
  - name: a pointer at the wrong shape is unknown
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {nodeSelector: [a], tolerations: none}}}]
    result: unknown
    says: >-
      DaemonSet scan/agent: nodeSelector is not checked, because /spec/workload/nodeSelector of Agent
      scan/main is not a map of strings; correct the profile agent
  - name: tolerations match in any order, defaults filled in
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [{key: a, operator: Equal, value: b}, *gpu]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [*gpu, {key: a, value: b}]}}}]
    result: allowed
  - name: stale tolerations are denied
    config: *profile
    user: *operator
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [{key: spot, operator: Exists}]}}}]
    result: denied
    says: >-
      tolerations are [{"key":"gpu","operator":"Exists","effect":"NoSchedule"}], but Agent scan/main
      wants [{"key":"spot","operator":"Exists"}]
    paths: [/spec/template/spec/tolerations]
  - name: our own catch-all may be extra
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*all]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    result: allowed
  - name: only the catch-all may be extra
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu, *all]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    result: denied
    says: >-
      tolerations are
      [{"key":"gpu","operator":"Exists","effect":"NoSchedule"},{"operator":"Exists"}], but Agent
      scan/main wants none
  - name: a catch-all that we would not inject may not be extra
    config: *profile
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu, *all]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [*gpu]}}}]
    result: denied
    says: >-
      tolerations are
      [{"key":"gpu","operator":"Exists","effect":"NoSchedule"},{"operator":"Exists"}], but Agent
      scan/main wants [{"key":"gpu","operator":"Exists","effect":"NoSchedule"}]
  - name: a catch-all kept through a timeout only warns
    config: *profile
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*all]}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu, *all]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [*gpu]}}}]
    result: warned
    says: >-
      DaemonSet scan/agent: tolerations are
      [{"key":"gpu","operator":"Exists","effect":"NoSchedule"},{"operator":"Exists"}], but Agent
      scan/main wants [{"key":"gpu","operator":"Exists","effect":"NoSchedule"}]; match it, or edit
      the Agent
  - name: mending a part of the tolerations only warns
    config: *profile
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [*gpu, {key: spot, operator: Exists}]}}}]
    result: warned
    says: >-
      tolerations are [{"key":"gpu","operator":"Exists","effect":"NoSchedule"}], but Agent scan/main
      wants
      [{"key":"gpu","operator":"Exists","effect":"NoSchedule"},{"key":"spot","operator":"Exists"}];
      match it, or edit the Agent
  - name: dropping a wanted toleration is denied
    config: *profile
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {tolerations: [*gpu, {key: spot, operator: Exists}]}}}]
    result: denied
    says: >-
      tolerations are absent, but Agent scan/main wants
      [{"key":"gpu","operator":"Exists","effect":"NoSchedule"},{"key":"spot","operator":"Exists"}]
  - name: unchanged drift only warns
    config: *profile
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {containers: [{name: c, image: "agent:1"}], nodeSelector: {pool: a}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {containers: [{name: c, image: "agent:2"}], nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {nodeSelector: {pool: b}}}}]
    result: warned
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; match it, or edit the Agent
  - name: drift to another wrong value is denied
    config: *profile
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: c}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {workload: {nodeSelector: {pool: b}}}}]
    result: denied
    says: nodeSelector "pool" is "c", but Agent scan/main wants "b"
  - name: dropping the reference hides nothing
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"
  - name: moving the reference hides nothing
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent, ownerReferences: [{<<: *ref, name: other, uid: u9}]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"
  - name: dropping the reference alone passes
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: allowed
  - name: adopting a DaemonSet as it stands only warns
    old: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: warned
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"; match it, or edit the Agent
  - name: the controller is the owner that counts
    object: {metadata: {name: agent, ownerReferences: [{<<: *integrity, controller: false}, *ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"
  - name: a sole owner need not be the controller
    object: {metadata: {name: agent, ownerReferences: [{<<: *ref, controller: false}]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"
  - name: an unowned DaemonSet passes
    object: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    result: allowed
  - name: a missing owner is unknown
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    result: unknown
    says: 'DaemonSet scan/agent: placement is not checked, because its owner Agent main does not exist'
  - name: a replaced owner is unknown
    object: {metadata: {name: agent, ownerReferences: [{<<: *ref, uid: older}]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: unknown
    says: >-
      DaemonSet scan/agent: placement is not checked, because its owner Agent scan/main was replaced
      by one with another UID
  - name: a terminating owner is unknown
    object: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1, deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {nodeSelector: {pool: b}}}]
    result: unknown
    says: 'DaemonSet scan/agent: placement is not checked, because its owner Agent scan/main is being deleted'
  - name: the annotation exempts a new object
    object: {metadata: {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: skipped
  - name: the annotation exempts once it is there
    old: {metadata: {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: skipped
  - name: a slip cannot exempt itself
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: >-
      nodeSelector "pool" is "a", but Agent scan/main wants "b"; edit the Agent instead. DaemonSet
      scan/agent: adding "placement" to holdfast.dev/ignore would free it from Agent scan/main
    paths: [/spec/template/spec/nodeSelector/pool, /metadata/annotations/holdfast.dev~1ignore]
  - name: adding the annotation alone is guarded
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: denied
    says: adding "placement" to holdfast.dev/ignore would free it from Agent scan/main
  - name: an operator may add the annotation
    user: *operator
    old: {metadata: {name: agent, ownerReferences: [*ref]}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent, ownerReferences: [*ref], annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    related: [{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}}}]
    result: allowed
  - name: with no owner the annotation is free
    old: {metadata: {name: agent}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    object: {metadata: {name: agent, annotations: {holdfast.dev/ignore: placement}}, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
    result: allowed
  - name: a misspelt exemption is pointed out
    object: {metadata: {name: agent, annotations: {holdfast.dev/ignore: "rbac, tolerations"}}, spec: {template: {spec: {}}}}
    result: warned
    says: 'DaemonSet scan/agent: holdfast.dev/ignore names "tolerations", which is no rule; the nearest is "toleration"'
