apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: { image: "{{ replace ":" "-" .Values.image }}" }
spec:
  replicas: 1
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: "{{ .Values.image }}" }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: web
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: db, image: db }] }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80 }] }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: { helm.sh/hook: "pre-install,pre-upgrade", cellplane.dev/run-on: One }
spec:
  backoffLimit: 0
  template:
    spec: { restartPolicy: Never, containers: [{ name: migrate, image: "{{ .Values.hookImage }}" }] }
---
apiVersion: v1
kind: Pod
metadata:
  name: check
  annotations: { helm.sh/hook: test }
spec: { restartPolicy: Never, containers: [{ name: web, image: done }] }
