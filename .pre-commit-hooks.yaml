- id: holdfast
  name: holdfast check
  description: Finds DaemonSets and RBAC objects that are not true to their owner. Needs holdfast on PATH.
  entry: holdfast check
  language: system
  files: (?i)\.(ya?ml|json)$
  exclude: (^|/)templates/
  # One process, so that an owner and its DaemonSet are read together.
  require_serial: true
