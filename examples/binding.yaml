# Serves the API of export.yaml in this workspace. Whoever applies it needs `bind` on that export, as in bind-rights.yaml.
apiVersion: apis.kcp.io/v1alpha2
kind: APIBinding
metadata: { name: databases }
spec:
  reference:
    export: { path: 'root:infra', name: databases }
