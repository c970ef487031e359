- id: holdfast
  name: holdfast check
  description: Finds DaemonSets and RBAC objects that are not true to their owner. Needs holdfast on PATH.
  # An owner's edit can put a workload in the wrong whose own file did not change.
  entry: holdfast check --related .
  language: system
  files: (?i)\.(ya?ml|json)$
  exclude: (^|/)templates/
  # One process, so that an owner and its DaemonSet are read together.
  require_serial: true
