# Three teams: payments, the shop, and data.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: pay-prod, labels: {pod-security.kubernetes.io/enforce: restricted}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: pay-staging, labels: {pod-security.kubernetes.io/enforce: baseline}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: data, labels: {pod-security.kubernetes.io/enforce: baseline}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: notebooks}
---
apiVersion: zelda.io/v1alpha1
kind: ZGroup
metadata: {name: payments, namespace: pay-prod}
spec:
  subjects: [{kind: Group, name: "okta:payments"}]
  roles:
    - {name: view}
    - {name: edit, namespaces: [pay-staging]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: leads, namespace: pay-prod}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
subjects: [{kind: Group, name: "okta:payments-leads"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: testers, namespace: pay-staging}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: Group, name: "okta:contractors"}]
---
# Staging promotes builds to production, so whoever runs a Pod in staging can too.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: promoter, namespace: pay-prod}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: promoter, namespace: pay-staging}]
---
apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
kind: IRSA
metadata: {name: ledger, namespace: pay-prod}
spec:
  inlinePolicies:
    statements:
      Version: "2012-10-17"
      Statement:
        - {Effect: Allow, Action: ["s3:GetObject", "s3:PutObject"], Resource: "arn:aws:s3:::example-statements/*"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developers, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: Group, name: "okta:shop"}, {kind: ServiceAccount, name: old-deploy-bot, namespace: shop}]
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: old-deploy-bot
  namespace: shop
  annotations: {kubernetes.io/service-account.name: old-deploy-bot}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: engineers, namespace: data}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: Group, name: "okta:data"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: analysts, namespace: notebooks}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: Group, name: "okta:analysts"}]
---
apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
kind: IRSA
metadata: {name: terraform, namespace: data}
spec:
  iamPolicies: [AdministratorAccess]
