shared:
  - &by_db {name: main-db, ownerReferences: [{apiVersion: a.io/v1, kind: Database, name: main, controller: true}]}
  - &owner
    apiVersion: a.io/v1
    kind: Database
    metadata: {name: main, namespace: scan}
    spec: {db: {nodeSelector: {pool: b}}}
  - &silent_owner {<<: *owner, spec: {}}
  - &on_a {kind: StatefulSet, metadata: *by_db, spec: {template: {spec: {nodeSelector: {pool: a}}}}}
  - &on_b {kind: StatefulSet, metadata: *by_db, spec: {template: {spec: {nodeSelector: {pool: b}}}}}
  - &on_b_and_ssd
    {kind: StatefulSet, metadata: *by_db, spec: {template: {spec: {nodeSelector: {pool: b, disk: ssd}}}}}
  - &link {from: /spec/db/nodeSelector, to: nodeSelector, kinds: [StatefulSet], names: ["{owner}-db"]}
  - &profile {name: db, owner: {group: a.io, kind: Database}, links: [*link]}
  - &linked {operators: [*profile]}
  - &exact {operators: [{<<: *profile, links: [{<<: *link, exact: true}]}]}
  - &remembering {operators: [{<<: *profile, links: [{<<: *link, seen: {scan/main: {pool: b}}}]}]}
  - &tentative
    {operators: [{<<: *profile, links: [{<<: *link, tentative: true, seen: {scan/main: {pool: a}}}]}]}
  - &operator system:serviceaccount:ops:operator
  - &crd
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    spec:
      group: a.io
      names: {kind: Database}
      versions:
        - name: v1
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    tolerations: {type: array, items: {type: object}}
                    parts:
                      type: array
                      items: &part
                        type: object
                        properties: {name: {type: string}, id: {type: string}, nodeSelector: {type: object}}
                    byName: {type: object, additionalProperties: *part}
                    db:
                      type: object
                      properties: {nodeSelector: {type: object, additionalProperties: {type: string}}}
  - &with_parts
    <<: *owner
    spec:
      parts: [{name: db1, id: first, nodeSelector: {pool: b}}, {name: db2}]
      byName: {agent: {nodeSelector: {pool: b}}}
  - &two_levels
    operators:
      - *profile
      - {name: shard, owner: {group: a.io, kind: Shard}, links: [{from: /spec/nodeSelector, to: nodeSelector}]}
  - &of_shard {name: main-db, ownerReferences: [{apiVersion: a.io/v1, kind: Shard, name: s}]}
  - &shard {apiVersion: a.io/v1, kind: Shard, metadata: {<<: *by_db, name: s, namespace: scan}}
  - &by_affinity {operators: [{<<: *profile, links: [{from: /spec/affinity, to: affinity}]}]}
  - &role_a {key: role, operator: In, values: [a]}
  - &role_b {key: role, operator: In, values: [b]}
  - &zone {key: zone, operator: In, values: [z]}
  - &wants_role_b
    <<: *owner
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [*role_b]}]}

cases:
  - name: a profile's link denies a person
    config: *linked
    old: *on_b
    object: *on_a
    related: [*owner]
    result: denied
    says: >-
      nodeSelector is {"pool":"a"}, but Database scan/main wants {"pool":"b"}; make the change in
      /spec/db/nodeSelector of the Database
    fixed: {pool: b}
  - name: and a stale create by its operator
    config: *linked
    user: *operator
    object: *on_a
    related: [*owner]
    result: denied
    says: wants {"pool":"b"}
  - name: what the operator adds is in order
    config: *linked
    user: *operator
    old: *on_b
    object: *on_b_and_ssd
    related: [*owner]
    result: allowed
  - name: but not under an exact link
    config: *exact
    old: *on_b
    object: *on_b_and_ssd
    related: [*owner]
    result: denied
    says: wants {"pool":"b"}
    fixed: {pool: b}
  - name: which denies no automation for it
    config: *exact
    user: *operator
    object: *on_b_and_ssd
    related: [*owner]
    result: allowed
  - name: an extra is another webhook's if the owner was never edited
    stage: audit
    config: *exact
    object: *on_b_and_ssd
    related: [{<<: *owner, metadata: {name: main, namespace: scan, generation: 1}}]
    result: clean
  - name: after an edit it is in doubt, and is not repaired
    stage: audit
    config: *exact
    object: *on_b_and_ssd
    related: [&edited {<<: *owner, metadata: {name: main, namespace: scan, generation: 2}}]
    result: violation
    says: if another webhook adds it, this is in order
  - name: unless the owner was seen to give it
    stage: audit
    config: {operators: [{<<: *profile, links: [{<<: *link, exact: true, seen: {scan/main: {pool: b, disk: ssd}}}]}]}
    object: *on_b_and_ssd
    related: [*edited]
    result: violation
    says: wants {"pool":"b"}; match it
    fixed: {pool: b}
    repairs: true
  - name: or kubectl wrote it
    stage: audit
    config: *exact
    object:
      <<: *on_b_and_ssd
      metadata:
        <<: *by_db
        managedFields:
          - &maker {manager: operator, fieldsV1: {"f:metadata": {"f:ownerReferences": {}}}}
          - {manager: kubectl-edit, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:nodeSelector": {}}}}}}
    related: [{<<: *owner, metadata: {name: main, namespace: scan, generation: 1}}]
    result: violation
    says: wants {"pool":"b"}; match it
    repairs: true
  - name: a field that no writer holds is another webhook's
    stage: audit
    config: *exact
    object: {<<: *on_a, metadata: {<<: *by_db, managedFields: [*maker]}}
    related: [{<<: *edited, spec: {}}]
    result: clean
  - name: but not the only part of one that its operator holds
    stage: audit
    config: *exact
    object:
      <<: *on_a
      metadata:
        <<: *by_db
        managedFields: [{manager: operator, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:nodeSelector": {}}}}}}]
    related: [{<<: *silent_owner, metadata: {name: main, namespace: scan, generation: 1}}]
    result: violation
    says: wants none
  - name: a repair keeps what the owner was seen not to give
    stage: audit
    config: {operators: [{<<: *profile, links: [{<<: *link, exact: true, seen: {scan/main: {pool: b}}}]}]}
    object: *on_b_and_ssd
    related: [{<<: *edited, spec: {db: {nodeSelector: {zone: z}}}}]
    result: violation
    says: wants {"zone":"z"}
    fixed: {disk: ssd, zone: z}
    repairs: true
  - name: an operator that is one edit behind is not denied
    config: *linked
    user: *operator
    old: *on_a
    object: {<<: *on_a, spec: {template: {spec: {nodeSelector: {pool: c}}}}}
    related: [*owner]
    result: warned
    says: wants {"pool":"b"}
  - name: an operator's default is never denied where the owner says nothing
    config: *remembering
    user: *operator
    old: *on_b
    object: *on_a
    related: [*silent_owner]
    result: allowed
  - name: nor is a value that the owner once had
    config: *remembering
    user: *operator
    object: *on_b
    related: [*silent_owner]
    result: warned
    says: no longer has {"pool":"b"} in /spec/db/nodeSelector (the link is learned)
  - name: which is reported and not repaired
    stage: audit
    config: *remembering
    object: *on_b
    related: [*silent_owner]
    result: violation
    says: no longer has {"pool":"b"}
  - name: a repair takes out what the owner has replaced
    stage: audit
    config: *remembering
    object: *on_b_and_ssd
    related: [{<<: *owner, spec: {db: {nodeSelector: {zone: z}}}}]
    result: violation
    says: wants {"zone":"z"}
    fixed: {disk: ssd, zone: z}
    repairs: true
  - name: a tentative link only warns a person
    config: *tentative
    old: *on_b
    object: *on_a
    related: [*owner]
    result: warned
    says: in /spec/db/nodeSelector (the link is learned)
    neverSays: would deny
  - name: and lets its operator create what it likes
    config: *tentative
    user: *operator
    object: *on_a
    related: [*owner]
    result: allowed
  - name: a tentative link is never repaired
    stage: audit
    config: *tentative
    object: *on_a
    related: [*owner]
    result: violation
    says: (the link is learned)
  - name: a nearer field takes the place of a linked one
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/nodeSelector}]}]}
    user: *operator
    old: *on_a
    object: *on_b
    related: [{<<: *owner, spec: {nodeSelector: {pool: a}, db: {nodeSelector: {pool: b}}}}]
    result: allowed
  - name: a link is for the workloads that it names
    config: *linked
    user: *operator
    object: {<<: *on_a, metadata: {<<: *by_db, name: main-proxy}}
    related: [*owner]
    result: allowed
  - name: a link reaches through another owner
    config: *linked
    old: {<<: *on_b, metadata: &by_shard {name: main-db, ownerReferences: [{apiVersion: a.io/v1, kind: Shard, name: s}]}}
    object: {<<: *on_a, metadata: *by_shard}
    related:
      - *owner
      - {apiVersion: a.io/v1, kind: Shard, metadata: {<<: *by_db, name: s, namespace: scan}}
    result: denied
    says: Database scan/main wants
  - name: dropping the reference hides nothing
    config: *linked
    old: *on_b
    object: {<<: *on_a, metadata: {name: main-db}}
    related: [*owner]
    result: denied
    says: Database scan/main wants
  - name: a linked workload cannot exempt itself
    config: *linked
    old: *on_b
    object: {<<: *on_b, metadata: {<<: *by_db, annotations: {holdfast.dev/ignore: placement}}}
    related: [*owner]
    result: denied
    says: would free it from Database scan/main

  - name: an inferred link only warns
    old: *on_b
    object: *on_a
    related: [*owner]
    result: warned
    says: in /spec/db/nodeSelector (the link is inferred)
    neverSays: would deny
  - name: and not its operator
    user: *operator
    old: *on_b
    object: *on_a
    related: [*owner]
    result: allowed
  - name: an owner with no profile that cannot be read draws no warning
    old: *on_b
    object: *on_a
    unreadable: true
    result: allowed
  - name: an inferred link is never repaired
    stage: audit
    object: *on_a
    related: [*owner]
    result: violation
    says: holdfast.dev/ignore-links=/spec/db/nodeSelector

  - name: a profile's nodeSelector still leaves Deployments alone
    config: &shorthand {operators: [{name: db, owner: {kind: Database}, nodeSelector: /spec/db/nodeSelector}]}
    user: *operator
    object: {<<: *on_a, kind: Deployment}
    related: [*owner]
    result: allowed
  - name: and StatefulSets
    config: *shorthand
    user: *operator
    object: *on_a
    related: [*owner]
    result: allowed
  - name: unless it names them
    config:
      operators: [{name: db, owner: {kind: Database}, statefulSets: ["*"], nodeSelector: /spec/db/nodeSelector}]
    user: *operator
    object: *on_a
    related: [*owner]
    result: denied
    says: wants "b"

  - name: a pointer that the schema lacks denies nothing
    config: &typo {operators: [{name: db, owner: {kind: Database}, nodeSelector: /spec/db/nodeSelecter}]}
    object: &daemon_set {<<: *on_b, kind: DaemonSet}
    related: [*silent_owner, *crd]
    result: unknown
    says: >-
      the schema of Database has no /spec/db/nodeSelecter (the nearest field is
      /spec/db/nodeSelector); correct the profile db
  - name: with no schema the owner shows the typo
    stage: audit
    config: *typo
    object: *daemon_set
    related: [*owner]
    result: unknown
    says: has no /spec/db/nodeSelecter, but it has /spec/db/nodeSelector
  - name: a pointer that the schema has still denies
    config: *shorthand
    object: *daemon_set
    related: [*silent_owner, *crd]
    result: denied
    says: wants none
  - name: a pointer to another type repairs nothing
    stage: audit
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/tolerations, exact: true}]}]}
    object: *on_b
    related: [*silent_owner, *crd]
    result: unknown
    says: /spec/tolerations is not a map of strings (the nearest field is /spec/db/nodeSelector)
  - name: a misspelt kind is reported
    stage: audit
    config: {operators: [{<<: *profile, owner: {group: a.io, kind: Databse}}]}
    object: *on_b
    related: [*owner, *crd]
    result: unknown
    says: is for Databse of a.io, which the cluster does not serve; the nearest is its owner's kind, Database
  - name: a typo in an item's name denies nothing
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/parts/name=bd1/nodeSelector, exact: true}]}]}
    object: *on_b
    related: [*with_parts, *crd]
    result: unknown
    says: but it has /spec/parts/name=db1/nodeSelector
  - name: nor one in another member that picks it
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/parts/id=frst/nodeSelector, exact: true}]}]}
    object: *on_b
    related: [*with_parts, *crd]
    result: unknown
    says: but it has /spec/parts/id=first/nodeSelector
  - name: nor one in the key that picks it
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/parts/nmae=db1/nodeSelector, exact: true}]}]}
    object: *on_b
    related: [*with_parts, *crd]
    result: unknown
    says: the schema of Database has no /spec/parts/nmae=db1/nodeSelector
  - name: nor one in a map's key
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/byName/agnet/nodeSelector, exact: true}]}]}
    object: *on_b
    related: [*with_parts, *crd]
    result: unknown
    says: but it has /spec/byName/agent/nodeSelector
  - name: an item that is there is no typo for its neighbour
    config: {operators: [{<<: *profile, links: [{<<: *link, from: /spec/parts/name=db2/nodeSelector, exact: true}]}]}
    object: *on_b
    related: [*with_parts, *crd]
    result: denied
    says: wants none

  - name: a workload that follows one of two links at odds is not repaired
    stage: audit
    config: *two_levels
    object: {<<: *on_a, metadata: *of_shard}
    related: [*owner, {<<: *shard, spec: {nodeSelector: {pool: a}}}]
    result: unknown
    says: want different values
  - name: one that follows neither is not denied
    config: *two_levels
    object: {<<: *on_a, metadata: *of_shard}
    related: [*owner, {<<: *shard, spec: {nodeSelector: {pool: c}}}]
    result: warned
    says: wants {"pool":"c"}
  - name: two links that can both hold still deny
    config: *two_levels
    object: {<<: *on_b, metadata: *of_shard}
    related: [*owner, {<<: *shard, spec: {nodeSelector: {disk: ssd}}}]
    result: denied
    says: wants {"disk":"ssd"}

  - name: a repair keeps the operator's own expressions
    stage: audit
    config: *by_affinity
    object:
      <<: *on_a
      spec:
        template:
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [*role_a, *zone]}]
    related: [*wants_role_b]
    result: violation
    says: Database scan/main wants
    repairs: true
    fixed:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [*role_b, *zone]}]}
  - name: there is none where several terms have some
    stage: audit
    config: *by_affinity
    object:
      <<: *on_a
      spec:
        template:
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [*role_a, *zone]}, {matchExpressions: [*role_a]}]
    related: [*wants_role_b]
    result: violation
    says: Database scan/main wants
  - name: nor where the term is all the operator's
    stage: audit
    config: *by_affinity
    object:
      <<: *on_a
      spec:
        template:
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [{matchExpressions: [*zone]}]
    related: [*wants_role_b]
    result: violation
    says: Database scan/main wants
