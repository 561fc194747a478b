apiVersion: v1
kind: Service
metadata:
  name: {{ include "cellplane.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cellplane.labels" . | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "cellplane.selector" . | nindent 4 }}
  ports:
    - name: https
      port: {{ .Values.service.port }}
      targetPort: https
      {{- with .Values.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
---
# Gives each replica the name by which the others reach it.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "cellplane.name" . }}-peers
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cellplane.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "cellplane.selector" . | nindent 4 }}
  ports:
    - { name: https, port: 6443, targetPort: https }
