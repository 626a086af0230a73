# Azure Kubernetes Service. The chart itself keeps AKS from adding a namespaceSelector to the hooks.
families:
  # Turn it on if this cluster's Pods use AWS.
  irsa: false
irsa:
  # AKS keeps its signing keys to itself.
  signingKey: never
networkPolicy:
  # Azure's managed Prometheus scrapes from kube-system.
  metricsFrom:
    - namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: [monitoring, kube-system]}
