# The built-in profiles. In a healthy case the DaemonSet is as its operator would write it.
shared:
  - &operator system:serviceaccount:scan:operator
  - &all {operator: Exists}
  - &own {key: dedicated, value: agents, effect: NoSchedule}
  - &gpu {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  - &master {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
  - &control-plane {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  - &infra {key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}
  - &placed {nodeSelector: {pool: b}, tolerations: [*own]}
  - &stale {nodeSelector: {pool: a}, tolerations: [*own]}
  - &integrity {apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, name: main, uid: u1, controller: true}
  - &hostpath {apiVersion: hostpathprovisioner.kubevirt.io/v1beta1, kind: HostPathProvisioner, name: main, uid: u1, controller: true}
  - &cluster-policy {apiVersion: nvidia.com/v1, kind: ClusterPolicy, name: main, uid: u1, controller: true}
  - &driver {apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, name: main, uid: u1, controller: true}
  - &collector {apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, name: main, uid: u1, controller: true}
  - &metallb {apiVersion: metallb.io/v1beta1, kind: MetalLB, name: main, uid: u1, controller: true}
  - &dns {apiVersion: operator.openshift.io/v1, kind: DNS, name: default, uid: u1, controller: true}
  - &falcon {apiVersion: falcon.crowdstrike.com/v1alpha1, kind: FalconNodeSensor, name: main, uid: u1, controller: true}
  - &fluent-bit {apiVersion: fluentbit.fluent.io/v1alpha2, kind: FluentBit, name: main, uid: u1, controller: true}
  - &fluentd {apiVersion: fluentd.fluent.io/v1alpha1, kind: Fluentd, name: main, uid: u1, controller: true}
  - &prometheus {apiVersion: monitoring.coreos.com/v1alpha1, kind: PrometheusAgent, name: main, uid: u1, controller: true}
  - &elastic-agent {apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, name: main, uid: u1, controller: true}
  - &beat {apiVersion: beat.k8s.elastic.co/v1beta1, kind: Beat, name: main, uid: u1, controller: true}
  - &installation {apiVersion: operator.tigera.io/v1, kind: Installation, name: default, uid: u1, controller: true}
  - &nfd {apiVersion: nfd.kubernetes.io/v1, kind: NodeFeatureDiscovery, name: main, uid: u1, controller: true}
  - &fluentbit-agent {apiVersion: logging.banzaicloud.io/v1beta1, kind: FluentbitAgent, name: main, uid: u1, controller: true}
  - &nmstate {apiVersion: nmstate.io/v1, kind: NMState, name: nmstate, uid: u1, controller: true}
  - &vmagent {apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAgent, name: main, uid: u1, controller: true}
  - &vlagent {apiVersion: operator.victoriametrics.com/v1, kind: VLAgent, name: main, uid: u1, controller: true}
  - &cloudwatch {apiVersion: cloudwatch.aws.amazon.com/v1alpha1, kind: AmazonCloudWatchAgent, name: main, uid: u1, controller: true}

cases:
  - name: FileIntegrity is followed
    rule: placement
    user: *operator
    object: {metadata: {name: aide-main, ownerReferences: [*integrity]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: FileIntegrity has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: aide-main, ownerReferences: [*integrity]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but FileIntegrity scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: FileIntegrity narrows a re-init DaemonSet whose name is hashed
    rule: placement
    user: *operator
    object: {metadata: {name: aide-ini0a1b2c3d, ownerReferences: [*integrity]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/hostname: n1}}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: FileIntegrity in a manifest takes the CRD's default
    rule: placement
    user: *operator
    object: {metadata: {name: aide-main, ownerReferences: [*integrity]}, spec: {template: {spec: {tolerations: [*master, *infra]}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan}, spec: {}}]
    result: allowed
  - name: FileIntegrity in a manifest wants the CRD's default
    rule: placement
    user: *operator
    object: {metadata: {name: aide-main, ownerReferences: [*integrity]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan}, spec: {}}]
    result: denied
    says: >-
      tolerations are absent, but FileIntegrity scan/main wants
      [{"key":"node-role.kubernetes.io/master","operator":"Exists","effect":"NoSchedule"},{"key":"node-role.kubernetes.io/infra","operator":"Exists","effect":"NoSchedule"}]
    fixed: [*master, *infra]
  - name: FileIntegrity in a manifest may list none
    rule: placement
    user: *operator
    object: {metadata: {name: aide-main, ownerReferences: [*integrity]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan}, spec: {tolerations: []}}]
    result: allowed
  - name: FileIntegrity that is stored means what it shows
    rule: placement
    user: *operator
    object: {metadata: {name: aide-main, ownerReferences: [*integrity]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: fileintegrity.openshift.io/v1alpha1, kind: FileIntegrity, metadata: {name: main, namespace: scan, uid: u1}, spec: {}}]
    result: allowed
  - name: HostPathProvisioner is followed
    rule: placement
    user: *operator
    object: {metadata: {name: hostpath-provisioner-csi, ownerReferences: [*hostpath]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: hostpathprovisioner.kubevirt.io/v1beta1, kind: HostPathProvisioner, metadata: {name: main, uid: u1}, spec: {workload: *placed}}]
    result: allowed
  - name: HostPathProvisioner has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: hostpath-provisioner-csi, ownerReferences: [*hostpath]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: hostpathprovisioner.kubevirt.io/v1beta1, kind: HostPathProvisioner, metadata: {name: main, uid: u1}, spec: {workload: *placed}}]
    result: denied
    says: nodeSelector "pool" is "a", but HostPathProvisioner main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: HostPathProvisioner gets no catch-all
    rule: toleration
    user: *operator
    object: {metadata: {name: hostpath-provisioner-csi, ownerReferences: [*hostpath]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: hostpathprovisioner.kubevirt.io/v1beta1, kind: HostPathProvisioner, metadata: {name: main, uid: u1}, spec: {}}]
    result: warned
    says: add it to /spec/workload/tolerations of HostPathProvisioner main
  - name: ClusterPolicy is followed
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-device-plugin-daemonset, ownerReferences: [*cluster-policy]}, spec: {template: {spec: {nodeSelector: {nvidia.com/gpu.deploy.device-plugin: "true"}, tolerations: [*own]}}}}
    related: [{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: main, uid: u1}, spec: {daemonsets: {tolerations: [*own]}}}]
    result: allowed
  - name: ClusterPolicy has replaced the default
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-device-plugin-daemonset, ownerReferences: [*cluster-policy]}, spec: {template: {spec: {nodeSelector: {nvidia.com/gpu.deploy.device-plugin: "true"}, tolerations: [*gpu]}}}}
    related: [{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: main, uid: u1}, spec: {daemonsets: {tolerations: [*own]}}}]
    result: denied
    says: >-
      tolerations are [{"key":"nvidia.com/gpu","operator":"Exists","effect":"NoSchedule"}], but
      ClusterPolicy main wants [{"key":"dedicated","value":"agents","effect":"NoSchedule"}]
  - name: ClusterPolicy with an empty list takes the default and a catch-all
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-device-plugin-daemonset, ownerReferences: [*cluster-policy]}, spec: {template: {spec: {nodeSelector: {nvidia.com/gpu.deploy.device-plugin: "true"}, tolerations: [*gpu, *all]}}}}
    related: [{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: main, uid: u1}, spec: {daemonsets: {tolerations: []}}}]
    result: allowed
  - name: ClusterPolicy gets its default back, and keeps the catch-all
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-device-plugin-daemonset, ownerReferences: [*cluster-policy]}, spec: {template: {spec: {nodeSelector: {nvidia.com/gpu.deploy.device-plugin: "true"}, tolerations: [*all]}}}}
    related: [{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: main, uid: u1}, spec: {}}]
    result: denied
    says: >-
      tolerations are [{"operator":"Exists"}], but ClusterPolicy main wants
      [{"key":"nvidia.com/gpu","operator":"Exists","effect":"NoSchedule"}]
    fixed: [*gpu, *all]
  - name: ClusterPolicy does not govern the kata manager
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-kata-manager, ownerReferences: [*cluster-policy]}, spec: {template: {spec: {tolerations: [*gpu]}}}}
    related: [{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: main, uid: u1}, spec: {daemonsets: {tolerations: [*own]}}}]
    result: allowed
  - name: NVIDIADriver is followed
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-gpu-driver-ubuntu24.04-5d8f, ownerReferences: [*driver]}, spec: {template: {spec: {nodeSelector: {pool: b, nvidia.com/gpu.present: "true", nvidia.com/gpu.deploy.driver: "true", nvidia.com/gpu-operator.driver.owner: main, feature.node.kubernetes.io/system-os_release.ID: ubuntu}, tolerations: [*gpu, *own]}}}}
    related: [{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: main, uid: u1}, spec: *placed}]
    result: allowed
  - name: NVIDIADriver has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: nvidia-gpu-driver-ubuntu24.04-5d8f, ownerReferences: [*driver]}, spec: {template: {spec: {nodeSelector: {pool: a, nvidia.com/gpu.present: "true", nvidia.com/gpu.deploy.driver: "true", nvidia.com/gpu-operator.driver.owner: main, feature.node.kubernetes.io/system-os_release.ID: ubuntu}, tolerations: [*gpu, *own]}}}}
    related: [{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: main, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but NVIDIADriver main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: OpenTelemetryCollector is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main-collector, ownerReferences: [*collector]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: OpenTelemetryCollector has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main-collector, ownerReferences: [*collector]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but OpenTelemetryCollector scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: MetalLB is followed
    rule: placement
    user: *operator
    object: {metadata: {name: speaker, ownerReferences: [*metallb]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux, pool: b}, tolerations: [*master, *control-plane, *own]}}}}
    related: [{apiVersion: metallb.io/v1beta1, kind: MetalLB, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}, speakerTolerations: [*own]}}]
    result: allowed
  - name: MetalLB lists another toleration, and the fix keeps the operator's
    rule: placement
    object: {metadata: {name: frr-k8s, ownerReferences: [*metallb]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux, pool: b}, tolerations: [*master, *control-plane, *gpu]}}}}
    related: [{apiVersion: metallb.io/v1beta1, kind: MetalLB, metadata: {name: main, namespace: scan, uid: u1}, spec: {nodeSelector: {pool: b}, speakerTolerations: [*own]}}]
    result: denied
    says: >-
      tolerations are
      [{"key":"node-role.kubernetes.io/master","operator":"Exists","effect":"NoSchedule"},{"key":"node-role.kubernetes.io/control-plane","operator":"Exists","effect":"NoSchedule"},{"key":"nvidia.com/gpu","operator":"Exists","effect":"NoSchedule"}],
      but MetalLB scan/main wants [{"key":"dedicated","value":"agents","effect":"NoSchedule"}]
    fixed: [*own, *master, *control-plane]
  - name: MetalLB may repeat an extra toleration
    rule: placement
    user: *operator
    object: {metadata: {name: speaker, ownerReferences: [*metallb]}, spec: {template: {spec: {tolerations: [*master, *control-plane, *master]}}}}
    related: [{apiVersion: metallb.io/v1beta1, kind: MetalLB, metadata: {name: main, namespace: scan, uid: u1}, spec: {speakerTolerations: [*master]}}]
    result: allowed
  - name: MetalLB wants an extra toleration that it lists
    rule: placement
    user: *operator
    object: {metadata: {name: speaker, ownerReferences: [*metallb]}, spec: {template: {spec: {tolerations: [*control-plane]}}}}
    related: [{apiVersion: metallb.io/v1beta1, kind: MetalLB, metadata: {name: main, namespace: scan, uid: u1}, spec: {speakerTolerations: [*master]}}]
    result: denied
    says: >-
      tolerations are
      [{"key":"node-role.kubernetes.io/control-plane","operator":"Exists","effect":"NoSchedule"}],
      but MetalLB scan/main wants
      [{"key":"node-role.kubernetes.io/master","operator":"Exists","effect":"NoSchedule"}]
    fixed: [*master, *control-plane]
  - name: DNS is followed
    rule: placement
    user: *operator
    object: {metadata: {name: dns-default, ownerReferences: [*dns]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default, uid: u1}, spec: {nodePlacement: *placed}}]
    result: allowed
  - name: DNS has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: dns-default, ownerReferences: [*dns]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default, uid: u1}, spec: {nodePlacement: *placed}}]
    result: denied
    says: nodeSelector "pool" is "a", but DNS default wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: DNS takes the defaults
    rule: placement
    user: *operator
    object: {metadata: {name: dns-default, ownerReferences: [*dns]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]}}}}
    related: [{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default, uid: u1}, spec: {nodePlacement: {tolerations: []}}}]
    result: allowed
  - name: DNS does not place the node resolver
    rule: placement
    user: *operator
    object: {metadata: {name: node-resolver, ownerReferences: [*dns]}, spec: {template: {spec: {tolerations: [*all]}}}}
    related: [{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default, uid: u1}, spec: {nodePlacement: *placed}}]
    result: allowed
  - name: DNS may hold back a placement that it finds unsafe
    rule: placement
    user: *operator
    old: {metadata: {name: dns-default, ownerReferences: [*dns]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]}}}}
    object: {metadata: {name: dns-default, ownerReferences: [*dns]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]}}}}
    related: [{apiVersion: operator.openshift.io/v1, kind: DNS, metadata: {name: default, uid: u1}, spec: {nodePlacement: *placed}}]
    result: warned
    says: nodeSelector "pool" is absent, but DNS default wants "b"; match it, or edit the DNS
  - name: the DNS role is changed by its operator
    rule: rbac
    user: system:serviceaccount:openshift-dns-operator:dns-operator
    old: {kind: ClusterRole, metadata: {name: openshift-dns}, rules: [{verbs: [list], apiGroups: [""], resources: [services]}]}
    object: {kind: ClusterRole, metadata: {name: openshift-dns}}
    result: allowed
  - name: the DNS role is kept from a person
    rule: rbac
    old: {kind: ClusterRole, metadata: {name: openshift-dns}, rules: [{verbs: [list], apiGroups: [""], resources: [services]}]}
    object: {kind: ClusterRole, metadata: {name: openshift-dns}}
    result: denied
    says: managed by cluster-dns-operator
  - name: FalconNodeSensor is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*falcon]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [*own]}}}}
    related: [{apiVersion: falcon.crowdstrike.com/v1alpha1, kind: FalconNodeSensor, metadata: {name: main, uid: u1}, spec: {node: {tolerations: [*own]}}}]
    result: allowed
  - name: FalconNodeSensor does not list the catch-all
    rule: placement
    object: {metadata: {name: main, ownerReferences: [*falcon]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [*own, *all]}}}}
    related: [{apiVersion: falcon.crowdstrike.com/v1alpha1, kind: FalconNodeSensor, metadata: {name: main, uid: u1}, spec: {node: {tolerations: [*own]}}}]
    result: denied
    says: >-
      tolerations are
      [{"key":"dedicated","value":"agents","effect":"NoSchedule"},{"operator":"Exists"}], but
      FalconNodeSensor main wants [{"key":"dedicated","value":"agents","effect":"NoSchedule"}]
    fixed: [*own]
  - name: FalconNodeSensor in a manifest takes the CRD's default
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*falcon]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [*master, *control-plane, *infra]}}}}
    related: [{apiVersion: falcon.crowdstrike.com/v1alpha1, kind: FalconNodeSensor, metadata: {name: main}, spec: {node: {}}}]
    result: allowed
  - name: FluentBit is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*fluent-bit]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: fluentbit.fluent.io/v1alpha2, kind: FluentBit, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: FluentBit has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*fluent-bit]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: fluentbit.fluent.io/v1alpha2, kind: FluentBit, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but FluentBit scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: Fluentd is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*fluentd]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: fluentd.fluent.io/v1alpha1, kind: Fluentd, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: Fluentd has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*fluentd]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: fluentd.fluent.io/v1alpha1, kind: Fluentd, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but Fluentd scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: PrometheusAgent is followed
    rule: placement
    user: *operator
    object: {metadata: {name: prom-agent-main, ownerReferences: [*prometheus]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: monitoring.coreos.com/v1alpha1, kind: PrometheusAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: PrometheusAgent has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: prom-agent-main, ownerReferences: [*prometheus]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: monitoring.coreos.com/v1alpha1, kind: PrometheusAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but PrometheusAgent scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: Agent is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main-agent, ownerReferences: [*elastic-agent]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {daemonSet: {podTemplate: {spec: *placed}}}}]
    result: allowed
  - name: Agent has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main-agent, ownerReferences: [*elastic-agent]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {daemonSet: {podTemplate: {spec: *placed}}}}]
    result: denied
    says: nodeSelector "pool" is "a", but Agent scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: Agent that lists no tolerations gets a catch-all
    rule: toleration
    user: *operator
    object: {metadata: {name: main-agent, ownerReferences: [*elastic-agent]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, metadata: {name: main, namespace: scan, uid: u1}, spec: {daemonSet: {}}}]
    result: patched
    says: added the catch-all toleration, but nodeSelector has no kubernetes.io/os
    patched: [*all]
  - name: Beat is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main-beat-filebeat, ownerReferences: [*beat]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: beat.k8s.elastic.co/v1beta1, kind: Beat, metadata: {name: main, namespace: scan, uid: u1}, spec: {daemonSet: {podTemplate: {spec: *placed}}}}]
    result: allowed
  - name: Beat has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main-beat-filebeat, ownerReferences: [*beat]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: beat.k8s.elastic.co/v1beta1, kind: Beat, metadata: {name: main, namespace: scan, uid: u1}, spec: {daemonSet: {podTemplate: {spec: *placed}}}}]
    result: denied
    says: nodeSelector "pool" is "a", but Beat scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: Installation has no say in placement
    rule: placement
    user: *operator
    object: {metadata: {name: calico-node, ownerReferences: [*installation]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: operator.tigera.io/v1, kind: Installation, metadata: {name: default, uid: u1}, spec: {calicoNodeDaemonSet: {spec: {template: {spec: *placed}}}}}]
    result: allowed
  - name: Installation gets no catch-all, only a warning
    rule: toleration
    user: *operator
    object: {metadata: {name: calico-node, ownerReferences: [*installation]}, spec: {template: {spec: {tolerations: [*own]}}}}
    related: [{apiVersion: operator.tigera.io/v1, kind: Installation, metadata: {name: default, uid: u1}, spec: {}}]
    result: warned
    says: >-
      DaemonSet scan/calico-node: tolerations are
      [{"key":"dedicated","value":"agents","effect":"NoSchedule"}], so it lacks the catch-all
      {"operator":"Exists"} and a taint can evict its pods; none is added, because its operator would take it out again; add it to
      the tolerations of Installation default
  - name: NodeFeatureDiscovery is followed
    rule: placement
    user: *operator
    object: {metadata: {name: nfd-worker, ownerReferences: [*nfd]}, spec: {template: {spec: {tolerations: [{operator: Exists, effect: NoSchedule}, *own]}}}}
    related: [{apiVersion: nfd.kubernetes.io/v1, kind: NodeFeatureDiscovery, metadata: {name: main, namespace: scan, uid: u1}, spec: {operand: {workerTolerations: [*own]}}}]
    result: allowed
  - name: NodeFeatureDiscovery has gained a toleration
    rule: placement
    user: *operator
    object: {metadata: {name: nfd-worker, ownerReferences: [*nfd]}, spec: {template: {spec: {tolerations: [{operator: Exists, effect: NoSchedule}]}}}}
    related: [{apiVersion: nfd.kubernetes.io/v1, kind: NodeFeatureDiscovery, metadata: {name: main, namespace: scan, uid: u1}, spec: {operand: {workerTolerations: [*own]}}}]
    result: denied
    says: >-
      tolerations are [{"operator":"Exists","effect":"NoSchedule"}], but NodeFeatureDiscovery
      scan/main wants [{"key":"dedicated","value":"agents","effect":"NoSchedule"}]
    fixed: [*own, {operator: Exists, effect: NoSchedule}]
  - name: NodeFeatureDiscovery does not place the topology updater
    rule: placement
    user: *operator
    object: {metadata: {name: nfd-topology-updater, ownerReferences: [*nfd]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: nfd.kubernetes.io/v1, kind: NodeFeatureDiscovery, metadata: {name: main, namespace: scan, uid: u1}, spec: {operand: {workerTolerations: [*own]}}}]
    result: allowed
  - name: FluentbitAgent is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main-fluentbit, ownerReferences: [*fluentbit-agent]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: logging.banzaicloud.io/v1beta1, kind: FluentbitAgent, metadata: {name: main, uid: u1}, spec: *placed}]
    result: allowed
  - name: FluentbitAgent has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main-fluentbit, ownerReferences: [*fluentbit-agent]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: logging.banzaicloud.io/v1beta1, kind: FluentbitAgent, metadata: {name: main, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but FluentbitAgent main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: NMState is followed
    rule: placement
    user: *operator
    object: {metadata: {name: nmstate-handler, ownerReferences: [*nmstate]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: nmstate.io/v1, kind: NMState, metadata: {name: nmstate, uid: u1}, spec: *placed}]
    result: allowed
  - name: NMState has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: nmstate-handler, ownerReferences: [*nmstate]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: nmstate.io/v1, kind: NMState, metadata: {name: nmstate, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but NMState nmstate wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: NMState takes the defaults
    rule: placement
    user: *operator
    object: {metadata: {name: nmstate-handler, ownerReferences: [*nmstate]}, spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [*all]}}}}
    related: [{apiVersion: nmstate.io/v1, kind: NMState, metadata: {name: nmstate, uid: u1}, spec: {}}]
    result: allowed
  - name: NMState wants its default catch-all
    rule: placement
    user: *operator
    object: {metadata: {name: nmstate-handler, ownerReferences: [*nmstate]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: nmstate.io/v1, kind: NMState, metadata: {name: nmstate, uid: u1}, spec: {}}]
    result: denied
    says: tolerations are absent, but NMState nmstate wants [{"operator":"Exists"}]
    fixed: [*all]
  - name: NMState may list none
    rule: placement
    user: *operator
    object: {metadata: {name: nmstate-handler, ownerReferences: [*nmstate]}, spec: {template: {spec: {}}}}
    related: [{apiVersion: nmstate.io/v1, kind: NMState, metadata: {name: nmstate, uid: u1}, spec: {tolerations: []}}]
    result: allowed
  - name: NMState allows the beta OS and architecture labels
    rule: placement
    user: *operator
    object: {metadata: {name: nmstate-handler, ownerReferences: [*nmstate]}, spec: {template: {spec: {nodeSelector: {beta.kubernetes.io/os: linux, beta.kubernetes.io/arch: amd64}, tolerations: [*all]}}}}
    related: [{apiVersion: nmstate.io/v1, kind: NMState, metadata: {name: nmstate, uid: u1}, spec: {}}]
    result: allowed
  - name: VMAgent is followed
    rule: placement
    user: *operator
    object: {metadata: {name: vmagent-main, ownerReferences: [*vmagent]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: VMAgent has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: vmagent-main, ownerReferences: [*vmagent]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: operator.victoriametrics.com/v1beta1, kind: VMAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but VMAgent scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: VLAgent is followed
    rule: placement
    user: *operator
    object: {metadata: {name: vlagent-main, ownerReferences: [*vlagent]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: operator.victoriametrics.com/v1, kind: VLAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: VLAgent has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: vlagent-main, ownerReferences: [*vlagent]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: operator.victoriametrics.com/v1, kind: VLAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but VLAgent scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: AmazonCloudWatchAgent is followed
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*cloudwatch]}, spec: {template: {spec: *placed}}}
    related: [{apiVersion: cloudwatch.aws.amazon.com/v1alpha1, kind: AmazonCloudWatchAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: allowed
  - name: AmazonCloudWatchAgent has moved to another pool
    rule: placement
    user: *operator
    object: {metadata: {name: main, ownerReferences: [*cloudwatch]}, spec: {template: {spec: *stale}}}
    related: [{apiVersion: cloudwatch.aws.amazon.com/v1alpha1, kind: AmazonCloudWatchAgent, metadata: {name: main, namespace: scan, uid: u1}, spec: *placed}]
    result: denied
    says: nodeSelector "pool" is "a", but AmazonCloudWatchAgent scan/main wants "b"
    paths: [/spec/template/spec/nodeSelector/pool]
  - name: "cluster-resource-override: its own catch-all passes"
    rule: toleration
    object: {metadata: {name: clusterresourceoverride, ownerReferences: [{apiVersion: operator.autoscaling.openshift.io/v1, kind: ClusterResourceOverride, name: cluster, uid: u1}]}, spec: {template: {spec: {tolerations: [{operator: Exists}]}}}}
    related: [{apiVersion: operator.autoscaling.openshift.io/v1, kind: ClusterResourceOverride, metadata: {name: cluster, uid: u1}}]
    result: allowed
  - name: "cluster-resource-override: none is added"
    rule: toleration
    object: {metadata: {name: clusterresourceoverride, ownerReferences: [{apiVersion: operator.autoscaling.openshift.io/v1, kind: ClusterResourceOverride, name: cluster, uid: u1}]}, spec: {template: {spec: {tolerations: []}}}}
    related: [{apiVersion: operator.autoscaling.openshift.io/v1, kind: ClusterResourceOverride, metadata: {name: cluster, uid: u1}}]
    result: warned
    says: add it to the tolerations of ClusterResourceOverride cluster
  - name: OpenTelemetryCollector runs its image from a mirror
    rule: rollout
    old: {metadata: &of-collector {name: main-collector, ownerReferences: [*collector]}, spec: {template: {spec: {containers: [{name: otc-container, image: "otel/collector:1"}]}}}}
    object: {metadata: *of-collector, spec: {template: {spec: {containers: [{name: otc-container, image: "mirror.example.com/otel/collector:1"}]}}}}
    related: [{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: main, namespace: scan, uid: u1}, spec: {image: "otel/collector:1"}}]
    result: allowed
