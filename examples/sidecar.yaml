# An init container that keeps running is a sidecar. Kubernetes 1.20 and 1.24 have no such field, and would wait forever
# for it to end. So there this Deployment is Blocked, and `cellplane status deployment/search -n shop` names the field.
apiVersion: apps/v1
kind: Deployment
metadata: { name: search, namespace: shop }
spec:
  selector:
    matchLabels: { app: search }
  template:
    metadata:
      labels: { app: search }
    spec:
      initContainers:
        - name: log-shipper
          image: busybox:1.36
          command: [tail, -f, /dev/null]
          restartPolicy: Always
      containers:
        - name: search
          image: nginx:1.27-alpine
