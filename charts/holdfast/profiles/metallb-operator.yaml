# Read from metallb/metallb-operator at 194f9719.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: metallb-operator
    owner: {group: metallb.io, kind: MetalLB, resource: metallbs}
    daemonSets: [speaker, frr-k8s]
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/speakerTolerations
    extraTolerations:
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
    # It applies its own list by force at every reconcile.
    catchAll: never
    upgrade:
      operators: [metallb-operator-controller-manager]
      imageVariables: [SPEAKER_IMAGE, CONTROLLER_IMAGE, FRR_IMAGE, FRRK8S_IMAGE]
