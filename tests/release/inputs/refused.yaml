apiVersion: zelda.io/v1alpha1
kind: ZUser
metadata: {name: ci, namespace: shop}
spec:
  tokenTTL: soon
