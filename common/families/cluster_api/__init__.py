"""Cluster API: resource set bindings, and the identities of its AWS provider."""
