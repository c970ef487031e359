# Chart values with a profile for one operator. The chart lets Holdfast read the owner's kind.
config:
  operators:
    - name: agent
      owner: {group: example.com, kind: Agent, resource: agents}
      nodeSelector: /spec/nodeSelector
      tolerations: /spec/tolerations
