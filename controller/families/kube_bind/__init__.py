"""kube-bind: what a provider cluster exports to each consumer cluster."""
