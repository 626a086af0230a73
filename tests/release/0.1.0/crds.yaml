# Recorded from 0.1.0 by tests/release/record.py. Do not edit.
apiresourceschemas.kube-bind.io:
  names: {kind: APIResourceSchema, listKind: APIResourceSchemaList, plural: apiresourceschemas, singular: apiresourceschema}
  scope: Cluster
  versions:
    v1alpha2:
      columns: [Age]
      fields:
        .:
          required: [spec]
          type: object
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec:
          required: [group, names, scope]
          type: object
          x-kubernetes-preserve-unknown-fields: true
        .spec.group: {maxLength: 253, type: string}
        .spec.names:
          required: [plural]
          type: object
          x-kubernetes-preserve-unknown-fields: true
        .spec.names.plural: {maxLength: 253, type: string}
        .spec.scope:
          enum: [Cluster, Namespaced]
          type: string
      served: true
      subresources: []
apiserviceexports.kube-bind.io:
  names: {kind: APIServiceExport, listKind: APIServiceExportList, plural: apiserviceexports, singular: apiserviceexport}
  scope: Namespaced
  versions:
    v1alpha2:
      columns: [Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .spec.clusterScopedIsolation:
          enum: [Prefixed, Namespaced, None]
          type: string
        .spec.informerScope:
          enum: [Cluster, Namespaced]
          type: string
        .spec.isolation:
          enum: [Prefixed, Namespaced, None]
          type: string
        .spec.permissionClaims: {maxItems: 256, type: array}
        .spec.permissionClaims[]: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .spec.resources: {maxItems: 256, type: array}
        .spec.resources[]: {type: object}
        .spec.resources[].group: {maxLength: 253, type: string}
        .spec.resources[].name: {maxLength: 253, type: string}
        .spec.resources[].resource: {maxLength: 253, type: string}
        .spec.resources[].type:
          enum: [APIResourceSchema]
          type: string
        .spec.resources[].versions: {maxItems: 64, type: array}
        .spec.resources[].versions[]: {maxLength: 253, type: string}
        .status: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .status.conditions: {maxItems: 64, type: array}
        .status.conditions[]:
          required: [type, status, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].severity: {maxLength: 256, type: string}
        .status.conditions[].status: {maxLength: 16, type: string}
        .status.conditions[].type: {maxLength: 316, type: string}
      served: true
      subresources: [status]
apiservicenamespaces.kube-bind.io:
  names: {kind: APIServiceNamespace, listKind: APIServiceNamespaceList, plural: apiservicenamespaces,
    singular: apiservicenamespace}
  scope: Namespaced
  versions:
    v1alpha1:
      columns: [Namespace, Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .status: {type: object}
        .status.namespace: {maxLength: 253, type: string}
      served: true
      subresources: [status]
    v1alpha2:
      columns: [Namespace, Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .status: {type: object}
        .status.namespace: {maxLength: 253, type: string}
      served: true
      subresources: [status]
boundschemas.kube-bind.io:
  names: {kind: BoundSchema, listKind: BoundSchemaList, plural: boundschemas, singular: boundschema}
  scope: Namespaced
  versions:
    v1alpha2:
      columns: [Age]
      fields:
        .:
          required: [spec]
          type: object
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec:
          required: [group, names, scope]
          type: object
          x-kubernetes-preserve-unknown-fields: true
        .spec.group: {maxLength: 253, type: string}
        .spec.names:
          required: [plural]
          type: object
          x-kubernetes-preserve-unknown-fields: true
        .spec.names.plural: {maxLength: 253, type: string}
        .spec.scope:
          enum: [Cluster, Namespaced]
          type: string
        .status: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .status.conditions: {maxItems: 64, type: array}
        .status.conditions[]:
          required: [type, status, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].severity: {maxLength: 256, type: string}
        .status.conditions[].status: {maxLength: 16, type: string}
        .status.conditions[].type: {maxLength: 316, type: string}
      served: true
      subresources: [status]
clusterbindings.kube-bind.io:
  names: {kind: ClusterBinding, listKind: ClusterBindingList, plural: clusterbindings, singular: clusterbinding}
  scope: Namespaced
  versions:
    v1alpha1:
      columns: [Ready, Reason, Message, Last Heartbeat, Konnector Version, Age]
      fields:
        .:
          required: [spec]
          type: object
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec:
          required: [kubeconfigSecretRef, providerPrettyName]
          type: object
        .spec.kubeconfigSecretRef:
          required: [name, key]
          type: object
        .spec.kubeconfigSecretRef.key: {maxLength: 253, minLength: 1, type: string}
        .spec.kubeconfigSecretRef.name: {maxLength: 253, minLength: 1, type: string}
        .spec.providerPrettyName: {maxLength: 1024, minLength: 1, type: string}
        .spec.serviceProviderSpec: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .status: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .status.conditions: {maxItems: 64, type: array}
        .status.conditions[]:
          required: [type, status, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].severity: {maxLength: 256, type: string}
        .status.conditions[].status: {maxLength: 16, type: string}
        .status.conditions[].type: {maxLength: 316, type: string}
        .status.heartbeatInterval: {maxLength: 64, type: string}
        .status.konnectorVersion: {maxLength: 253, type: string}
        .status.lastHeartbeatTime: {maxLength: 64, type: string}
      served: true
      subresources: [status]
    v1alpha2:
      columns: [Ready, Reason, Message, Last Heartbeat, Konnector Version, Age]
      fields:
        .:
          required: [spec]
          type: object
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec:
          required: [kubeconfigSecretRef, providerPrettyName]
          type: object
        .spec.kubeconfigSecretRef:
          required: [name, key]
          type: object
        .spec.kubeconfigSecretRef.key: {maxLength: 253, minLength: 1, type: string}
        .spec.kubeconfigSecretRef.name: {maxLength: 253, minLength: 1, type: string}
        .spec.providerPrettyName: {maxLength: 1024, minLength: 1, type: string}
        .spec.serviceProviderSpec: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .status: {type: object, x-kubernetes-preserve-unknown-fields: true}
        .status.conditions: {maxItems: 64, type: array}
        .status.conditions[]:
          required: [type, status, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].severity: {maxLength: 256, type: string}
        .status.conditions[].status: {maxLength: 16, type: string}
        .status.conditions[].type: {maxLength: 316, type: string}
        .status.heartbeatInterval: {maxLength: 64, type: string}
        .status.konnectorVersion: {maxLength: 253, type: string}
        .status.lastHeartbeatTime: {maxLength: 64, type: string}
      served: true
      subresources: [status]
iamguardrails.grantkeeper.dev:
  names:
    categories: [grantkeeper]
    kind: IAMGuardrail
    listKind: IAMGuardrailList
    plural: iamguardrails
    singular: iamguardrail
  scope: Cluster
  versions:
    v1alpha1:
      columns: [Enforce, Prefix, Boundary, Policies, Age]
      fields:
        .:
          required: [spec]
          type: object
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec:
          required: [namespaceSelector]
          type: object
        .spec.allowInlinePolicies: {type: boolean}
        .spec.allowedPolicies: {maxItems: 256, type: array}
        .spec.allowedPolicies[]: {maxLength: 2048, type: string}
        .spec.enforce: {type: boolean}
        .spec.namespaceSelector: {type: object}
        .spec.namespaceSelector.matchExpressions: {maxItems: 32, type: array}
        .spec.namespaceSelector.matchExpressions[]:
          required: [key, operator]
          type: object
        .spec.namespaceSelector.matchExpressions[].key: {maxLength: 317, type: string}
        .spec.namespaceSelector.matchExpressions[].operator: {maxLength: 32, type: string}
        .spec.namespaceSelector.matchExpressions[].values: {maxItems: 256, type: array}
        .spec.namespaceSelector.matchExpressions[].values[]: {maxLength: 63, type: string}
        .spec.namespaceSelector.matchLabels: {maxProperties: 32, type: object}
        .spec.namespaceSelector.matchLabels.*: {maxLength: 63, type: string}
        .spec.permissionsBoundary: {maxLength: 2048, type: string}
        .spec.roleNamePrefix: {maxLength: 128, type: string}
      served: true
      subresources: []
irsas.irsa-manager.kkb0318.github.io:
  names:
    categories: [grantkeeper]
    kind: IRSA
    listKind: IRSAList
    plural: irsas
    singular: irsa
  scope: Namespaced
  versions:
    v1alpha1:
      columns: [Ready, Reason, Message, Role, Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .spec.cleanup: {type: boolean}
        .spec.iamPolicies: {maxItems: 256, type: array}
        .spec.iamPolicies[]: {maxLength: 2048, type: string}
        .spec.iamRole: {type: object}
        .spec.iamRole.adopt: {type: boolean}
        .spec.iamRole.description: {maxLength: 2048, type: string}
        .spec.iamRole.maxSessionDuration: {type: integer}
        .spec.iamRole.name: {maxLength: 2048, type: string}
        .spec.iamRole.path: {maxLength: 2048, type: string}
        .spec.iamRole.permissionsBoundary: {maxLength: 2048, type: string}
        .spec.iamRole.tags: {maxProperties: 256, type: object}
        .spec.iamRole.tags.*: {maxLength: 2048, type: string}
        .spec.inlinePolicies: {maxProperties: 128, type: object}
        .spec.inlinePolicies.*: {x-kubernetes-preserve-unknown-fields: true}
        .spec.serviceAccount: {type: object}
        .spec.serviceAccount.name: {maxLength: 2048, type: string}
        .spec.serviceAccount.namespaces: {maxItems: 256, type: array}
        .spec.serviceAccount.namespaces[]: {maxLength: 253, type: string}
        .status:
          default: {observedGeneration: -1}
          type: object
        .status.conditions: {maxItems: 32, type: array}
        .status.conditions[]:
          required: [type, status, reason, message, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].observedGeneration: {type: integer}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].status:
          enum: ['True', 'False', Unknown]
          type: string
        .status.conditions[].type: {maxLength: 316, type: string}
        .status.observedGeneration: {default: -1, type: integer}
        .status.roleArn: {maxLength: 2048, type: string}
        .status.serviceAccounts: {maxItems: 256, type: array}
        .status.serviceAccounts[]:
          required: [name, namespace]
          type: object
        .status.serviceAccounts[].name: {maxLength: 253, minLength: 1, type: string}
        .status.serviceAccounts[].namespace: {maxLength: 253, minLength: 1, type: string}
      served: true
      subresources: [status]
irsasetups.irsa-manager.kkb0318.github.io:
  names:
    categories: [grantkeeper]
    kind: IRSASetup
    listKind: IRSASetupList
    plural: irsasetups
    singular: irsasetup
  scope: Namespaced
  versions:
    v1alpha1:
      columns: [Ready, Reason, Message, Mode, Account, Issuer, Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .spec.cleanup: {type: boolean}
        .spec.discovery: {type: object}
        .spec.discovery.s3:
          required: [region, bucketName]
          type: object
        .spec.discovery.s3.bucketName: {maxLength: 2048, type: string}
        .spec.discovery.s3.region: {maxLength: 2048, type: string}
        .spec.generateSigningKey: {type: boolean}
        .spec.iamOIDCProvider: {maxLength: 2048, type: string}
        .spec.mode:
          enum: [selfhosted, eks]
          type: string
        .status:
          default: {observedGeneration: -1}
          type: object
        .status.account: {maxLength: 2048, type: string}
        .status.conditions: {maxItems: 32, type: array}
        .status.conditions[]:
          required: [type, status, reason, message, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].observedGeneration: {type: integer}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].status:
          enum: ['True', 'False', Unknown]
          type: string
        .status.conditions[].type: {maxLength: 316, type: string}
        .status.issuer: {maxLength: 2048, type: string}
        .status.observedGeneration: {default: -1, type: integer}
        .status.partition: {maxLength: 2048, type: string}
        .status.selfHostedSetup: {maxItems: 32, type: array}
        .status.selfHostedSetup[]:
          required: [type, status, reason, message, lastTransitionTime]
          type: object
        .status.selfHostedSetup[].lastTransitionTime: {maxLength: 64, type: string}
        .status.selfHostedSetup[].message: {maxLength: 32768, type: string}
        .status.selfHostedSetup[].observedGeneration: {type: integer}
        .status.selfHostedSetup[].reason: {maxLength: 1024, type: string}
        .status.selfHostedSetup[].status:
          enum: ['True', 'False', Unknown]
          type: string
        .status.selfHostedSetup[].type: {maxLength: 316, type: string}
      served: true
      subresources: [status]
zgroups.zelda.io:
  names:
    categories: [grantkeeper]
    kind: ZGroup
    listKind: ZGroupList
    plural: zgroups
    singular: zgroup
  scope: Namespaced
  versions:
    v1alpha1:
      columns: [Ready, Reason, Message, Members, Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .spec.clusterRoles: {maxItems: 64, type: array}
        .spec.clusterRoles[]: {maxLength: 253, minLength: 1, type: string}
        .spec.roles: {maxItems: 64, type: array}
        .spec.roles[]:
          required: [name]
          type: object
        .spec.roles[].kind:
          enum: [ClusterRole, Role]
          type: string
        .spec.roles[].name: {maxLength: 253, minLength: 1, type: string}
        .spec.roles[].namespaceSelector: {type: object}
        .spec.roles[].namespaceSelector.matchExpressions: {maxItems: 32, type: array}
        .spec.roles[].namespaceSelector.matchExpressions[]:
          required: [key, operator]
          type: object
        .spec.roles[].namespaceSelector.matchExpressions[].key: {maxLength: 317, type: string}
        .spec.roles[].namespaceSelector.matchExpressions[].operator: {maxLength: 32, type: string}
        .spec.roles[].namespaceSelector.matchExpressions[].values: {maxItems: 256, type: array}
        .spec.roles[].namespaceSelector.matchExpressions[].values[]: {maxLength: 63, type: string}
        .spec.roles[].namespaceSelector.matchLabels: {maxProperties: 32, type: object}
        .spec.roles[].namespaceSelector.matchLabels.*: {maxLength: 63, type: string}
        .spec.roles[].namespaces: {maxItems: 256, type: array}
        .spec.roles[].namespaces[]: {maxLength: 253, type: string}
        .spec.secrets: {maxItems: 32, type: array}
        .spec.secrets[]: {maxLength: 253, minLength: 1, type: string}
        .status:
          default: {observedGeneration: -1}
          type: object
        .status.conditions: {maxItems: 32, type: array}
        .status.conditions[]:
          required: [type, status, reason, message, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].observedGeneration: {type: integer}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].status:
          enum: ['True', 'False', Unknown]
          type: string
        .status.conditions[].type: {maxLength: 316, type: string}
        .status.members: {type: integer}
        .status.observedGeneration: {default: -1, type: integer}
      served: true
      subresources: [status]
zusers.zelda.io:
  names:
    categories: [grantkeeper]
    kind: ZUser
    listKind: ZUserList
    plural: zusers
    singular: zuser
  scope: Namespaced
  versions:
    v1alpha1:
      columns: [Ready, Reason, Message, Group, Expires, Token, Age]
      fields:
        .: {type: object}
        .apiVersion: {type: string}
        .kind: {type: string}
        .metadata: {type: object}
        .spec: {type: object}
        .spec.clusterRoles: {maxItems: 64, type: array}
        .spec.clusterRoles[]: {maxLength: 253, minLength: 1, type: string}
        .spec.expiresAt: {maxLength: 64, type: string}
        .spec.group: {maxLength: 253, minLength: 1, type: string}
        .spec.roles: {maxItems: 64, type: array}
        .spec.roles[]:
          required: [name]
          type: object
        .spec.roles[].kind:
          enum: [ClusterRole, Role]
          type: string
        .spec.roles[].name: {maxLength: 253, minLength: 1, type: string}
        .spec.roles[].namespaceSelector: {type: object}
        .spec.roles[].namespaceSelector.matchExpressions: {maxItems: 32, type: array}
        .spec.roles[].namespaceSelector.matchExpressions[]:
          required: [key, operator]
          type: object
        .spec.roles[].namespaceSelector.matchExpressions[].key: {maxLength: 317, type: string}
        .spec.roles[].namespaceSelector.matchExpressions[].operator: {maxLength: 32, type: string}
        .spec.roles[].namespaceSelector.matchExpressions[].values: {maxItems: 256, type: array}
        .spec.roles[].namespaceSelector.matchExpressions[].values[]: {maxLength: 63, type: string}
        .spec.roles[].namespaceSelector.matchLabels: {maxProperties: 32, type: object}
        .spec.roles[].namespaceSelector.matchLabels.*: {maxLength: 63, type: string}
        .spec.roles[].namespaces: {maxItems: 256, type: array}
        .spec.roles[].namespaces[]: {maxLength: 253, type: string}
        .spec.suspended: {default: false, type: boolean}
        .spec.tokenTTL: {default: 24h, maxLength: 64, type: string}
        .spec.username: {maxLength: 512, minLength: 1, type: string}
        .status:
          default: {observedGeneration: -1}
          type: object
        .status.conditions: {maxItems: 32, type: array}
        .status.conditions[]:
          required: [type, status, reason, message, lastTransitionTime]
          type: object
        .status.conditions[].lastTransitionTime: {maxLength: 64, type: string}
        .status.conditions[].message: {maxLength: 32768, type: string}
        .status.conditions[].observedGeneration: {type: integer}
        .status.conditions[].reason: {maxLength: 1024, type: string}
        .status.conditions[].status:
          enum: ['True', 'False', Unknown]
          type: string
        .status.conditions[].type: {maxLength: 316, type: string}
        .status.observedGeneration: {default: -1, type: integer}
        .status.token: {maxLength: 253, minLength: 1, type: string}
        .status.tokenExpiresAt: {maxLength: 64, type: string}
      served: true
      subresources: [status]
