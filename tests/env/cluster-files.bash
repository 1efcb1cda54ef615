#!/usr/bin/env bash
# The certificates, configuration and first image of tests/env/cluster, which sources this file.
# shellcheck disable=SC2154 # common.bash sets dir and node_address.

pod_network=10.200.0.0/24
service_network=10.96.0.0/24
api_service_address=10.96.0.1
busybox_image=localhost/busybox:1

# make_certificate NAME SUBJECT [OPTION...]
make_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 30 -subj "$2" \
    -keyout "$dir/config/$1.key" -out "$dir/config/$1.crt" "${@:3}" 2>/dev/null ||
    fail "openssl could not make the certificate $1; version 3 is needed"
}

write_certificates() {
  local leaf=(-CA "$dir/config/ca.crt" -CAkey "$dir/config/ca.key" -addext basicConstraints=CA:FALSE)
  make_certificate ca /CN=vastcdc-test-ca
  make_certificate admin /O=system:masters/CN=admin "${leaf[@]}" -addext extendedKeyUsage=clientAuth
  make_certificate api /CN=kube-apiserver "${leaf[@]}" -addext \
    "subjectAltName=IP:127.0.0.1,IP:$node_address,IP:$api_service_address,DNS:kubernetes.default.svc"
  openssl ecparam -name prime256v1 -genkey -noout -out "$dir/config/tokens.key"
}

# The API server has the same port on the node as outside, so one file serves both.
write_kubeconfig() {
  install --mode 600 /dev/stdin "$dir/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: test
contexts:
  - name: test
    context: {cluster: test, user: admin}
clusters:
  - name: test
    cluster:
      server: https://127.0.0.1:$1
      certificate-authority-data: $(base64 --wrap 0 "$dir/config/ca.crt")
users:
  - name: admin
    user:
      client-certificate-data: $(base64 --wrap 0 "$dir/config/admin.crt")
      client-key-data: $(base64 --wrap 0 "$dir/config/admin.key")
END
}

write_runtime_config() {
  cat >"$dir/config/containerd.toml" <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$busybox_image"
disable_apparmor = true
# Inside a container, even root may not be allowed to lower a score.
restrict_oom_score_adj = true
cni = {bin_dir = "/usr/lib/cni", conf_dir = "$dir/config/cni"}
END
  mkdir "$dir/config/cni"
  cat >"$dir/config/cni/pods.conflist" <<END
{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [{
    "type": "bridge", "bridge": "pods", "isGateway": true, "hairpinMode": true,
    "ipam": {"type": "host-local", "subnet": "$pod_network", "gateway": "$node_address",
             "routes": [{"dst": "$service_network"}]}
  }]
}
END
}

write_node_config() {
  cat >"$dir/config/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: "$dir/config/ca.crt"}}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [$node_address]
clusterDomain: cluster.local
resolvConf: ""
# A changed Secret reaches a pod's files in seconds, not in a minute.
syncFrequency: 5s
# A container that a test kills again and again is not kept waiting for minutes.
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 2s}
# An image that was collected could not be pulled again, and a full disk should evict nothing.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
# The rest keeps the kubelet from changing the machine, or objecting to it.
protectKernelDefaults: true
makeIPTablesUtilChains: false
failSwapOn: false
oomScoreAdj: 0
volumePluginDir: /var/lib/volume-plugins
END
  cat >"$dir/config/audit.yaml" <<END
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: [system:serviceaccounts]
    verbs: [create, update, patch, delete, deletecollection]
END
  cat >"$dir/config/Corefile" <<END
cluster.local {
  bind $node_address
  kubernetes {
    kubeconfig "$dir/kubeconfig"
  }
}
END
}

# An archive as `docker save` writes it. Every pod's sandbox runs this image.
write_busybox_image() {
  local work=$dir/config/busybox applet
  mkdir -p "$work/root/bin"
  cp /bin/busybox "$work/root/bin"
  for applet in $(/bin/busybox --list); do
    [[ $applet == busybox ]] || ln -s busybox "$work/root/bin/$applet"
  done
  tar --create --file "$work/layer.tar" --owner 0 --group 0 --mode a+rX --directory "$work/root" bin
  cat >"$work/config.json" <<END
{"os": "linux", "architecture": "$(dpkg --print-architecture)",
 "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "infinity"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <"$work/layer.tar" | cut -c 1-64)"]}}
END
  cat >"$work/manifest.json" <<END
[{"RepoTags": ["$busybox_image"], "Config": "config.json", "Layers": ["layer.tar"]}]
END
  tar --create --file "$work.tar" --directory "$work" manifest.json config.json layer.tar
  rm -r "$work"
}

# write_cluster_files API_PORT
write_cluster_files() {
  write_certificates
  write_kubeconfig "$1"
  write_runtime_config
  write_node_config
  write_busybox_image
}
