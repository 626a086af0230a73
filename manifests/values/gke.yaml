# Google Kubernetes Engine, Standard or Autopilot.
families:
  # Turn it on if this cluster's Pods use AWS.
  irsa: false
irsa:
  # Autopilot denies writes in kube-system, and GKE keeps its signing keys to itself.
  signingKey: never
webhook:
  # A private cluster's firewall lets the control plane reach only 443 and 10250.
  port: 10250
networkPolicy:
  # The collectors of Google's managed Prometheus, on Standard and on Autopilot.
  metricsFrom:
    - namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: [monitoring, gmp-system, gke-gmp-system]}
