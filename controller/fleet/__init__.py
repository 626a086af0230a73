"""Serving kube-bind on other clusters than the controller's own."""
