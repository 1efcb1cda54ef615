# The namespaces whose pipelines this release serves. They must exist, and no other release may
# serve them. Empty means the release's own, and needs only a Role. ["*"] means all.
watchNamespaces: []

# Enters the names of slots, publications and Kafka's transactional ids. Set it when several
# clusters use one database server or one Kafka. Existing pipelines keep their names.
clusterName: ""

crds:
  # The first release installs and upgrades the CRD; later ones leave it alone.
  install: true
  # Uninstalling keeps the CRD. Removing it would delete every pipeline in the cluster.
  keep: true

admissionPolicy:
  # Refuses a pipeline that names a Secret which its author may not read. It is installed and kept
  # with the CRD, on Kubernetes 1.30 or later.
  install: true

rbac:
  # If false, bind the rights of `helm template` to the service account yourself.
  create: true

image:
  registry: localhost
  repository: vastcdc
  # The chart's appVersion if empty.
  tag: ""
  # Such as sha256:0123...; it wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent

# Such as [{name: registry-login}]. Workers use them too, so each served namespace needs them.
imagePullSecrets: []

worker:
  # Any of the fields of `image`, where the workers' differ.
  image: {}
  # For a pipeline that has no spec.worker.resources.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

# See docs/operations.md. The first two need the Prometheus Operator's CRDs.
monitoring:
  podMonitor:
    enabled: false
    interval: 30s
    # Those that your Prometheus selects by, such as {release: kube-prometheus-stack}.
    labels: {}
  rules:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# The rest is about the operator's own pods. One replica leads, and the others stand by.
replicas: 1
logLevel: info
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 256Mi}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""
podLabels: {}
podAnnotations: {}
