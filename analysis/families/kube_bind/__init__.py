"""Answers about kube-bind consumers."""
