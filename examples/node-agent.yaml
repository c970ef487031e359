# A node agent with a common slip: it tolerates NoSchedule taints, but a NoExecute taint evicts it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-agent
  namespace: default
spec:
  selector:
    matchLabels: {app: node-agent}
  template:
    metadata:
      labels: {app: node-agent}
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {effect: NoSchedule, operator: Exists}
      containers:
        - {name: agent, image: "example.com/node-agent:1"}
