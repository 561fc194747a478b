{{/* What syncerRules in src/runtime/syncer-manifest.ts gives. A test holds the two equal. */}}
{{- define "syncer.rules" -}}
{{- $rbac := "rbac.authorization.k8s.io" }}
{{- $builtIn := list $rbac "networking.k8s.io" "scheduling.k8s.io" "storage.k8s.io" }}
{{- $groups := dict }}
{{- $custom := list }}
{{- range concat (list "namespaces") .Values.syncedResources .Values.extraResources | uniq | sortAlpha }}
{{- $resource := splitList "." . | first }}
{{- $group := splitList "." . | rest | join "." }}
{{- $_ := set $groups $group (append (get $groups $group | default list) $resource) }}
{{- if and (contains "." $group) (not (has $group $builtIn)) }}
{{- $custom = append $custom . }}
{{- end }}
{{- end }}
{{- range $group, $resources := $groups }}
- apiGroups: [{{ quote $group }}]
  resources: {{ sortAlpha $resources | toJson }}
  verbs: [get, list, watch, create, patch, delete]
{{- end }}
- { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
- { apiGroups: [''], resources: [persistentvolumeclaims], verbs: [list] }
- { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch] }
- { apiGroups: [''], resources: [events], verbs: [get, list, watch] }
- { apiGroups: [''], resources: [pods], verbs: [get, list, watch, delete] }
- { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, delete] }
- { apiGroups: [apps], resources: [replicasets], verbs: [list, watch] }
{{- if $custom }}
- { apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [list, watch] }
- { apiGroups: [batch], resources: [cronjobs], verbs: [list, watch] }
{{- end }}
{{- if .Values.tunnel }}
- { apiGroups: [''], resources: [pods, pods/log], verbs: [get] }
- { apiGroups: [''], resources: [pods/attach, pods/exec, pods/portforward], verbs: [get, create] }
- { apiGroups: [''], resources: [pods/ephemeralcontainers], verbs: [patch] }
{{- end }}
{{- range get $groups $rbac | default list }}
{{- if has . (list "roles" "clusterroles") }}
- { apiGroups: [{{ $rbac }}], resources: [{{ . }}], verbs: [escalate] }
{{- else if eq . "rolebindings" }}
- { apiGroups: [{{ $rbac }}], resources: [clusterroles, roles], verbs: [bind] }
{{- else if eq . "clusterrolebindings" }}
- { apiGroups: [{{ $rbac }}], resources: [clusterroles], verbs: [bind] }
{{- end }}
{{- end }}
{{- if $custom }}
- { apiGroups: [''], resources: [secrets], verbs: [get, list, watch] }
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: {{ toJson $custom }}
  verbs: [list, watch]
{{- end }}
{{- end }}
