apiVersion: example.com/v1
kind: Store
metadata: {name: main, namespace: app, uid: s, generation: 2}
spec:
  replicas: 2
  logLevel: debug
  env: {TZ: Europe/Oslo}
  args: [--fast, --cache, 1Gi]
  exporter: {enabled: false}
  ingress: {host: store.example.com}
  service: {type: NodePort}
  storage: {size: 2Gi}
  settings: {max_clients: "5", work_mem: 8MB}
  nodeSelector: {pool: a}
nextSpec: {replicas: 3, logLevel: info, args: [--fast], storage: {size: 3Gi}}
status:
  observedGeneration: 1
  generations: [{resource: deployments, namespace: app, name: web}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: main
  namespace: app
  ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: main}]
spec:
  replicas: 1
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]
  template:
    spec:
      containers:
        - {name: store, args: [--fast, --log-level=info], env: [{name: TZ, value: Europe/Oslo}]}
        - {name: exporter}
status: {updatedReplicas: 0}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: main, namespace: app, labels: {example.com/store: main}}, data: {a.conf: "[a]\nmax_clients = 5\n<b>1</b>\n"}}
---
{apiVersion: v1, kind: Service, metadata: {name: main, namespace: app, labels: {app.kubernetes.io/managed-by: store-operator}}, spec: {type: ClusterIP}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: main, namespace: app, labels: {example.com/store: main}}, spec: {rules: [{host: store.example.com}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: main-1, namespace: app, ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: main}]}, spec: {containers: [{name: a}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: app}, spec: {template: {spec: {containers: [{name: a}]}}}}
