# The operator in a namespace of its own, so that a pipeline's author cannot reach its Secrets.
watchNamespaces: [shop-staging]
clusterName: staging
image:
  registry: registry.example.internal
  repository: data/vastcdc
imagePullSecrets:
  - name: registry-login
