# Lets whoever builds the networks run `cellplane cell add network=ID TARGET` and `cell remove network TARGET`, and change
# nothing else of a target. Apply it in the workspace that holds the targets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: network-provider }
rules:
  # resourceNames are types of cell here, not targets.
  - { apiGroups: [workload.kcp.io], resources: [synctargets/cells], resourceNames: [network], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: network-provider }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: network-provider }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: User, name: network-operator }
