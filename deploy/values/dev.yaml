# One namespace, and the image that `make image` builds, loaded into the nodes.
image:
  tag: dev
logLevel: debug
worker:
  resources:
    requests: {cpu: 10m, memory: 64Mi}
