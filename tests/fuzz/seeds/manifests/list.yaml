---# as kubectl prints it
apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: main-web
    namespace: scan
    ownerReferences: [{apiVersion: a.io/v1, controller: true, kind: Shard, name: s}]
  spec:
    replicas: 1
    selector: {matchLabels: {app: web}}
    template:
      spec:
        containers: [{image: "a.io/web:1", name: web}]
        nodeSelector: &pool {pool: a}
- apiVersion: a.io/v1
  kind: Shard
  metadata:
    name: s
    namespace: scan
    ownerReferences: [{apiVersion: a.io/v1, controller: true, kind: Database, name: main}]
- apiVersion: a.io/v1
  kind: Database
  metadata: {name: main, namespace: scan}
  spec:
    web: {image: {repository: a.io/web, tag: "1"}, nodeSelector: {<<: *pool, pool: b}}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {pod-template-hash: abc}
    name: main-web-abc-x
    namespace: scan
    ownerReferences: [{controller: true, kind: ReplicaSet, name: main-web-abc}]
  spec: {nodeName: one}
  status: {phase: Running}
- apiVersion: v1
  kind: Node
  metadata: {labels: *pool, name: one}
- apiVersion: v1
  kind: Namespace
  metadata: {labels: {team: a}, name: scan}
kind: List
metadata:
  resourceVersion: ""
