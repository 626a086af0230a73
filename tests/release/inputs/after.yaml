# Beside before.yaml, one role is added, one is removed, and one now ends.
apiVersion: zelda.io/v1alpha1
kind: ZUser
metadata: {name: ci, namespace: shop}
spec:
  expiresAt: "2200-01-01T00:00:00Z"
  roles: [{name: view}, {name: admin}]
