apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /run/pods/
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/kubelet/volume-plugins

# No API server: pod status is read from the read-only port.
enableServer: false
address: 127.0.0.1
readOnlyPort: 10255
healthzPort: 0
authentication: { webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }

cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
oomScoreAdj: 0
localStorageCapacityIsolation: false
evictionHard: { memory.available: "0%" }
imageGCHighThresholdPercent: 100
fileCheckFrequency: 1s
syncFrequency: 1s
