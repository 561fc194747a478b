{{- include "cellplane.check" . }}
{{- $name := include "cellplane.name" . }}
{{- $etcd := .Values.etcd }}
{{- $secrets := dict "etcd-ca" $etcd.caSecret "etcd-client" $etcd.clientSecret "encryption" .Values.encryptionKeySecret }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "cellplane.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ $name }}-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "cellplane.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "cellplane.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      # The hub asks nothing of the cluster that it runs in.
      automountServiceAccountToken: false
      # A Service's variables would begin with CELLPLANE_, as those of flags do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: hub
          image: {{ .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [cellplane, serve]
          args:
            - --data-dir=/data
            - --listen=0.0.0.0:6443
            - --external-url={{ include "cellplane.url" . }}
            {{- if $etcd.urls }}
            - --etcd={{ join "," $etcd.urls }}
            - --etcd-prefix={{ $etcd.prefix }}
            - --peer-url=https://$(POD_NAME).{{ $name }}-peers.{{ .Release.Namespace }}.svc:6443
            {{- end }}
            {{- if $etcd.caSecret }}
            - --etcd-ca-file=/etc/cellplane/etcd-ca/ca.crt
            {{- end }}
            {{- if $etcd.clientSecret }}
            - --etcd-cert-file=/etc/cellplane/etcd-client/tls.crt
            - --etcd-key-file=/etc/cellplane/etcd-client/tls.key
            {{- end }}
            {{- if $etcd.keepHistory }}
            - --etcd-keep-history
            {{- end }}
            {{- if .Values.encryptionKeySecret }}
            - --encryption-key-file=/etc/cellplane/encryption/keys
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: https, containerPort: 6443 }
          # A start that upgrades or encrypts a large store listens only afterwards.
          startupProbe:
            httpGet: { scheme: HTTPS, path: /livez, port: https }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { scheme: HTTPS, path: /livez, port: https }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { scheme: HTTPS, path: /readyz, port: https }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            {{- range $volume, $secret := $secrets }}
            {{- if $secret }}
            - { name: {{ $volume }}, mountPath: /etc/cellplane/{{ $volume }}, readOnly: true }
            {{- end }}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if $etcd.urls }}
        - { name: data, emptyDir: {} }
        {{- else if .Values.persistence.existingClaim }}
        - name: data
          persistentVolumeClaim: { claimName: {{ .Values.persistence.existingClaim | quote }} }
        {{- end }}
        {{- range $volume, $secret := $secrets }}
        {{- if $secret }}
        - name: {{ $volume }}
          secret: { secretName: {{ quote $secret }}, defaultMode: 0440 }
        {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if and $etcd.urls (not .Values.affinity) }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "cellplane.selector" . | nindent 20 }}
      {{- end }}
  {{- if not (or $etcd.urls .Values.persistence.existingClaim) }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.persistence.size | quote }} }
  {{- end }}
