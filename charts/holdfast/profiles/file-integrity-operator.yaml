# Read from openshift/file-integrity-operator at 8b647112.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: file-integrity-operator
    owner: {group: fileintegrity.openshift.io, kind: FileIntegrity, resource: fileintegrities}
    # The aide-ini-* DaemonSets are narrowed to one node on purpose.
    daemonSets: ["aide-*", "!aide-ini-*"]
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It deletes every pod whenever the tolerations differ from its own.
    catchAll: never
