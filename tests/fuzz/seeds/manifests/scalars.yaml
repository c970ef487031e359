apiVersion: v1
kind: ConfigMap
metadata: &m {name: a, labels: {on: "on", 010: '010'}}
data:
  <<: [*m, {a: 0x1F}]
  numbers: [0.1, -1e3, 1_000, "0xFFFFFFFFFFFFFFFF", "-.inf", 12:30, 2001-12-14, !!str 1]
  text: |+
     indented
    line

  escapes: "\t\0\u00e9\N \n"
---
apiVersion: v1
kind: Node
metadata: {name: "n", labels: {cores: "8", pool: a}}
spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoExecute}, {key: a, value: b, effect: NoSchedule}]}
---
apiVersion: apps/v1
kind: DaemonSetList
items:
  - metadata: {name: agent}
    spec:
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}]
