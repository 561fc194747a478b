# An instance of graph-definition.yaml. Apply it in a namespace that a Placement selects, with the names of three of
# your SyncTargets in place of data, edge-1 and edge-2.
apiVersion: v1
kind: Secret
metadata: { name: shop-password }
stringData: { password: change-me }
---
apiVersion: kro.run/v1alpha1
kind: Application
metadata: { name: shop }
spec:
  image: nginx:1.27
  clusters: [edge-1, edge-2]
  database: { cluster: data, passwordSecret: shop-password }
