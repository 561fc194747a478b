{{- if .Values.hubKubeconfig }}
apiVersion: v1
kind: Secret
metadata: {{- include "syncer.metadata" . | nindent 2 }}
data:
  kubeconfig: {{ b64enc .Values.hubKubeconfig }}
{{- end }}
