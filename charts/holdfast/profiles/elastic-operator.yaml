# Read from elastic/cloud-on-k8s at 7b93383d.
# It compares a hash of what it last wrote, so it leaves a catch-all alone.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: elastic-operator-agent
    owner: {group: agent.k8s.elastic.co, kind: Agent, resource: agents}
    nodeSelector: /spec/daemonSet/podTemplate/spec/nodeSelector
    tolerations: /spec/daemonSet/podTemplate/spec/tolerations
  - name: elastic-operator-beat
    owner: {group: beat.k8s.elastic.co, kind: Beat, resource: beats}
    nodeSelector: /spec/daemonSet/podTemplate/spec/nodeSelector
    tolerations: /spec/daemonSet/podTemplate/spec/tolerations
