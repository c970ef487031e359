# Read from NVIDIA/gpu-operator at a22dbf67.
# It compares a hash of what it last wrote, so it leaves a catch-all alone.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: gpu-operator
    owner: {group: nvidia.com, kind: ClusterPolicy, resource: clusterpolicies}
    # It gives the common tolerations only to those that it knows by name.
    daemonSets:
      - gpu-feature-discovery
      - nvidia-cc-manager
      - nvidia-container-toolkit-daemonset
      - nvidia-dcgm
      - nvidia-dcgm-exporter
      - nvidia-device-plugin-daemonset
      - nvidia-device-plugin-mps-control-daemon
      - nvidia-driver-daemonset*
      - nvidia-kata-sandbox-device-plugin-daemonset
      - nvidia-mig-manager
      - nvidia-node-status-exporter
      - nvidia-operator-validator
      - nvidia-sandbox-device-plugin-daemonset
      - nvidia-sandbox-validator
      - nvidia-vfio-manager
      - nvidia-vgpu-device-manager
      - nvidia-vgpu-manager-daemonset*
    tolerations: /spec/daemonsets/tolerations
    defaultTolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    defaultWhen: empty
  - name: gpu-operator-driver
    owner: {group: nvidia.com, kind: NVIDIADriver, resource: nvidiadrivers}
    daemonSets: ["nvidia-*-driver-*"]
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
    # It makes one DaemonSet for each pool of nodes with the same OS and kernel.
    extraNodeSelectorKeys:
      - nvidia.com/gpu.present
      - nvidia.com/gpu.deploy.*
      - nvidia.com/gpu-operator.driver.owner
      - feature.node.kubernetes.io/system-os_release.*
      - feature.node.kubernetes.io/kernel-version.full
    extraTolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
