{apiVersion: example.com/v1, kind: Agent, metadata: {name: main, namespace: app, uid: o, generation: 3}, spec: {tolerations: [{key: a}]}, status: {observedGeneration: 2, conditions: [{type: Ready, status: "False", message: "\u202e\u009b"}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: main
  namespace: app
  uid: d
  generation: 2
  annotations: {deprecated.daemonset.template.generation: "2"}
  ownerReferences: [{apiVersion: example.com/v1, kind: Agent, name: main, uid: o, controller: true}]
spec:
  selector: {matchLabels: {app: main}}
  updateStrategy: {type: RollingUpdate}
  template: {spec: {runtimeClassName: a, containers: [{name: a, ports: [{hostPort: 80}], resources: {requests: {cpu: 2}}}]}}
status: {observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: main-a
  namespace: app
  creationTimestamp: "2026-01-01T00:00:00Z"
  labels: {app: main, pod-template-generation: "2", controller-revision-hash: a}
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: main, uid: d, controller: true}]
spec: {nodeName: a, containers: [{name: a}]}
status: {phase: Pending, containerStatuses: [{name: a, state: {waiting: {reason: ImagePullBackOff}}}]}
---
{apiVersion: v1, kind: Node, metadata: {name: a, labels: {kubernetes.io/os: linux}}, status: {allocatable: {cpu: 1}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b, labels: {kubernetes.io/os: linux}}, spec: {taints: [{key: b, effect: NoExecute}]}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: agent-operator, namespace: app, uid: p}, spec: {replicas: 0, template: {spec: {serviceAccountName: op, containers: [{name: a}]}}}, status: {}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: op}, rules: [{apiGroups: [example.com], resources: [agents, agents/status], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: op}, roleRef: {kind: ClusterRole, name: op}, subjects: [{kind: ServiceAccount, name: op, namespace: app}]}
