watchNamespaces: [shop, billing]
clusterName: prod
image:
  registry: registry.example.internal
  repository: data/vastcdc
imagePullSecrets:
  - name: registry-login

# A standby on another node takes over the watch on retained WAL.
replicas: 2
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: vastcdc
              app.kubernetes.io/component: operator

worker:
  resources:
    requests: {cpu: 500m, memory: 512Mi, ephemeral-storage: 2Gi}
    limits: {memory: 512Mi}
