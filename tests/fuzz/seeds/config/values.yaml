replicaCount: 2
config:
  rules: {toleration: {mode: warn}}
