# Changes what some targets get of the Deployment in shop.yaml. The Deployment on the hub stays as it is.
# `cellplane plan -f examples/shop.yaml -f examples/override.yaml` shows the effect before anything is applied.
apiVersion: cellplane.dev/v1alpha1
kind: Override
metadata: { name: regional, namespace: shop }
spec:
  resources:
    - { apiVersion: apps/v1, kind: Deployment, name: web }
  # Rules apply in this order, and the last wins.
  rules:
    # A strategic merge patch: the container is found by its name.
    - targets:
        cells: { network: vpc-2 }
      patch:
        spec:
          template:
            spec:
              containers:
                - name: web
                  env: [{ name: NETWORK, value: vpc-2 }]
    - targets:
        selector:
          matchLabels: { tier: edge }
      jsonPatch:
        - { op: replace, path: /spec/replicas, value: 1 }
