# A small app, written in the API versions of Kubernetes 1.34. Older clusters get it in the versions that they serve.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: { app: shop }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: web, namespace: shop }
data:
  index.html: |
    <h1>The shop is open</h1>
---
apiVersion: v1
kind: Secret
metadata: { name: web, namespace: shop }
stringData:
  PAYMENT_KEY: only-an-example
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: shop }
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: nginx:1.27-alpine
          ports:
            - { name: http, containerPort: 80 }
          envFrom:
            - secretRef: { name: web }
          resources:
            requests: { cpu: 20m, memory: 32Mi }
          readinessProbe:
            httpGet: { path: /, port: http }
          volumeMounts:
            - { name: pages, mountPath: /usr/share/nginx/html }
      volumes:
        - name: pages
          configMap: { name: web }
---
apiVersion: v1
kind: Service
metadata: { name: web, namespace: shop }
spec:
  selector: { app: web }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: web, namespace: shop }
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: web, port: { name: http } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web, namespace: shop }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 5
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web, namespace: shop }
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: web }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report, namespace: shop }
spec:
  schedule: '0 3 * * *'
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: report
              image: busybox:1.36
              command: [wget, -qO-, 'http://web']
