# Read from CrowdStrike/falcon-operator at edb32cd1.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: falcon-operator
    owner: {group: falcon.crowdstrike.com, kind: FalconNodeSensor, resource: falconnodesensors}
    tolerations: /spec/node/tolerations
    defaultTolerations:
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}
    defaultWhen: unstored
    # On any difference it merges the tolerations into its resource, and deletes every pod.
    catchAll: never
