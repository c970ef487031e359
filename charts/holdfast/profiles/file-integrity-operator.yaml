# Read from openshift/file-integrity-operator at 8b647112.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: file-integrity-operator
    owner: {group: fileintegrity.openshift.io, kind: FileIntegrity, resource: fileintegrities}
    # The re-init DaemonSets are narrowed to one node on purpose. A long name becomes aide-ini<hash>.
    daemonSets: ["aide-*", "!aide-ini*"]
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    defaultTolerations:
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}
    defaultWhen: unstored
    # It deletes every pod whenever the tolerations differ from its own.
    catchAll: never
    upgrade: {operators: [file-integrity-operator]}
