# Chart values with a profile for one operator, and repair of its DaemonSets' placement.
config:
  rules:
    placement: {repair: true, gracePeriod: 2s}
  operators:
    - name: agent
      owner: {group: example.com, kind: Agent, resource: agents}
      nodeSelector: /spec/nodeSelector
      tolerations: /spec/tolerations
