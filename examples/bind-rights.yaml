# Apply this in the workspace that holds the targets and the exports. It lets the group `tenants` use them from their
# own workspaces, for as long as it stands, and read nothing here.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: tenant }
rules:
  # `kubernetes` stands for the targets: `cellplane bind compute PATH` needs it.
  - { apiGroups: [apis.kcp.io], resources: [apiexports], resourceNames: [kubernetes, databases], verbs: [bind] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: tenant }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenant }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: tenants }
