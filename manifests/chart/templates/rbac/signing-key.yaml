{{- $mode := .Values.irsa.signingKey | default "auto" }}
{{- $isKept := false }}
{{- if and (eq $mode "auto") .Values.families.irsa .Release.IsUpgrade }}
{{- $isKept = lookup "rbac.authorization.k8s.io/v1" "Role" "kube-system" "grantkeeper-controller-irsa" }}
{{- end }}
{{- if or (eq $mode "always") $isKept }}
{{ include "grantkeeper.grant" (list $ "Role" "controller" "irsa" "kube-system") }}
  # Store and publish a generated signing key. RBAC cannot limit `create` to a name.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [irsa-manager-key]
    verbs: [get, delete]
{{- end }}
