{{/* Short enough for the suffixes that a StatefulSet adds. */}}
{{- define "cellplane.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-cellplane") (contains "cellplane" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "cellplane.selector" -}}
app.kubernetes.io/name: cellplane
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "cellplane.labels" -}}
{{ include "cellplane.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "cellplane.url" -}}
{{- $inside := printf "https://%s.%s.svc:%d" (include "cellplane.name" .) .Release.Namespace (int .Values.service.port) -}}
{{- .Values.externalUrl | default $inside | trimSuffix "/" -}}
{{- end }}

{{/* The mistakes that the schema could not explain. */}}
{{- define "cellplane.check" -}}
{{- $etcd := .Values.etcd -}}
{{- if not .Values.image -}}
{{- fail "no image is published: build and push one (docker build -t REGISTRY/cellplane:TAG .), and name it with --set image=REGISTRY/cellplane:TAG" -}}
{{- else if and (gt (int .Values.replicas) 1) (not $etcd.urls) -}}
{{- fail "more than one replica needs etcd.urls, since only one process can use a store on a claim" -}}
{{- else if and (or $etcd.caSecret $etcd.clientSecret $etcd.keepHistory) (not $etcd.urls) -}}
{{- fail "the other etcd.* values need etcd.urls" -}}
{{- else if and $etcd.urls .Values.persistence.existingClaim -}}
{{- fail "the store is either in etcd.urls or on persistence.existingClaim; move it with cellplane backup and restore" -}}
{{- else if and .Values.service.nodePort (eq .Values.service.type "ClusterIP") -}}
{{- fail "service.nodePort needs the service.type NodePort or LoadBalancer" -}}
{{- end -}}
{{- end }}
