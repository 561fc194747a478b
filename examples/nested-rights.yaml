# What an editor of a namespace needs besides, to make a control plane that is a workspace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: nested-control-planes }
rules:
  - { apiGroups: [tenancy.kcp.io], resources: [workspaces], verbs: [create] }
  # For its workloads to run. This rule belongs in the workspace that holds the SyncTargets.
  - { apiGroups: [apis.kcp.io], resources: [apiexports], resourceNames: [kubernetes], verbs: [bind] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: nested-control-planes }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nested-control-planes }
subjects: [{ kind: User, name: ann }]
