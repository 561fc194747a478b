apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: web:{{ .Values.tag }}
          {{- with .Values.banner }}
          env:
            - name: BANNER
              value: {{ . }}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: web
spec:
  tag: {{ .Values.tag | quote }}
{{- with .Values.banner }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
data:
  text: {{ . }}
{{- end }}
