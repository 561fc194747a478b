{{- define "syncer.name" -}}
{{- ternary .Release.Name (print .Release.Name "-cellplane-syncer") (contains "syncer" .Release.Name) -}}
{{- end }}

{{- define "syncer.selector" -}}
app.kubernetes.io/name: cellplane-syncer
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "syncer.labels" -}}
{{ include "syncer.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "syncer.metadata" -}}
name: {{ include "syncer.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "syncer.labels" . | nindent 2 }}
{{- end }}

{{/* The mistakes that the schema could not explain, or not without printing a credential. */}}
{{- define "syncer.check" -}}
{{- $get := "cellplane target add NAME --syncer-kubeconfig FILE" -}}
{{- if not .Values.image -}}
{{- fail "no image is published: build and push one (docker build -t REGISTRY/cellplane:TAG .), and name it with --set image=REGISTRY/cellplane:TAG" -}}
{{- else if eq (empty .Values.hubKubeconfig) (empty .Values.hubKubeconfigSecret) -}}
{{- fail (print "give either --set-file hubKubeconfig=FILE or hubKubeconfigSecret; the file comes from: " $get) -}}
{{- else if and .Values.hubKubeconfig (not (contains "/services/syncer/" .Values.hubKubeconfig)) -}}
{{- fail (print "hubKubeconfig is not the text of a syncer's kubeconfig; pass with --set-file the one from: " $get) -}}
{{- else if and (not .Values.hubAddresses) (regexMatch `server: "?https://(localhost|127\.[\d.]+|\[::1\])[:/]` .Values.hubKubeconfig) -}}
{{- fail "hubKubeconfig names a loopback address, which a Pod cannot reach; give the hub an --external-url, and write the file again" -}}
{{- end -}}
{{- end }}
