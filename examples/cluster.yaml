# A small cluster with drift:
#   holdfast check --config examples/every-taint.yaml examples/cluster.yaml -o html
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: web-1, labels: {kubernetes.io/os: linux, pool: web}}}
  - {apiVersion: v1, kind: Node, metadata: {name: web-2, labels: {kubernetes.io/os: linux, pool: web}}}
  - {apiVersion: v1, kind: Node, metadata: {name: web-3, labels: {kubernetes.io/os: linux, pool: web}}}
  - {apiVersion: v1, kind: Node, metadata: {name: web-4, labels: {kubernetes.io/os: linux, pool: web}}}
  - {apiVersion: v1, kind: Node, metadata: {name: batch-1, labels: {kubernetes.io/os: linux, pool: batch}}}
  - {apiVersion: v1, kind: Node, metadata: {name: batch-2, labels: {kubernetes.io/os: linux, pool: batch}}}
  - {apiVersion: v1, kind: Node, metadata: {name: batch-3, labels: {kubernetes.io/os: linux, pool: batch}}}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-1, labels: {kubernetes.io/os: linux, pool: gpu}},
     spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-2, labels: {kubernetes.io/os: linux, pool: gpu}},
     spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: control-1, labels: {kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}},
     spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}}
  - {apiVersion: v1, kind: Node, metadata: {name: windows-1, labels: {kubernetes.io/os: windows}},
     spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}}
---
apiVersion: example.com/v1
kind: Scanner
metadata: {name: main, namespace: security, uid: "1"}
spec:
  nodeSelector: {pool: web}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: scanner
  namespace: security
  ownerReferences:
    - {apiVersion: example.com/v1, kind: Scanner, name: main, uid: "1", controller: true}
spec:
  selector: {matchLabels: {app: scanner}}
  template:
    metadata: {labels: {app: scanner}}
    spec:
      nodeSelector: {pool: batch}
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: "example.com/scanner:1"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-shipper
  namespace: logging
spec:
  selector: {matchLabels: {app: log-shipper}}
  template:
    metadata: {labels: {app: log-shipper}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: agent, image: "example.com/log-shipper:1"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-exporter
  namespace: monitoring
spec:
  selector: {matchLabels: {app: node-exporter}}
  template:
    metadata: {labels: {app: node-exporter}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: "example.com/node-exporter:1"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpu-driver
  namespace: gpu
spec:
  selector: {matchLabels: {app: gpu-driver}}
  template:
    metadata: {labels: {app: gpu-driver}}
    spec:
      nodeSelector: {pool: gpu}
      tolerations: [{operator: Exists}]
      containers: [{name: agent, image: "example.com/gpu-driver:1"}]
