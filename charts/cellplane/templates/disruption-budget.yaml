{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/{{ ternary "v1" "v1beta1" (semverCompare ">=1.21.0-0" .Capabilities.KubeVersion.Version) }}
kind: PodDisruptionBudget
metadata:
  name: {{ include "cellplane.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cellplane.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "cellplane.selector" . | nindent 6 }}
{{- end }}
