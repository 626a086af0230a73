# Reads who holds what, as `grantkeeper access` and `who-can` do. It reads no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: grantkeeper-viewer
  labels:
    {{- include "grantkeeper.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [namespaces, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  {{- include "grantkeeper.rulesOfFamilies" (list . "viewer") }}
---
# Self-service, for a RoleBinding next to `admin`. It holds no `bind`, `escalate` or status
# right, so its holder can hand out only what they hold or what a guardrail allows.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: grantkeeper-tenant
  labels:
    {{- include "grantkeeper.labels" . | nindent 4 }}
    {{- if .Values.tenantRole.aggregateToAdmin }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    {{- end }}
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  {{- include "grantkeeper.rulesOfFamilies" (list . "tenant") }}
---
# A tenant who may also put people into groups, and give a ZUser a username. Whoever holds it in
# a namespace can give themselves all that the ZGroups and ZUsers there grant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: grantkeeper-team-lead
  labels:
    {{- include "grantkeeper.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
  {{- include "grantkeeper.rulesOfFamilies" (list . "teamLead") }}
