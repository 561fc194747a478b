{{- include "syncer.check" . }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "syncer.metadata" . | nindent 2 }}
spec:
  # Two syncers of one target must never run at once.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "syncer.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "syncer.labels" . | nindent 8 }}
      annotations:
        # The syncer takes the hub's address once, so a new file restarts it.
        checksum/hub-kubeconfig: {{ sha256sum .Values.hubKubeconfig | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "syncer.name" . }}
      # A Service's variables could begin with CELLPLANE_, as those of flags do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: syncer
          image: {{ .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          command: [cellplane-syncer]
          args:
            - --hub-kubeconfig=/etc/cellplane/kubeconfig
            - --metrics-listen=:8080
            {{- range .Values.hubAddresses }}
            - --hub-address={{ . }}
            {{- end }}
            {{- if not .Values.tunnel }}
            - --no-tunnel
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: metrics, containerPort: 8080 }
          # A restart mends no side that is away, so only readiness depends on them.
          livenessProbe:
            httpGet: { path: /livez, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: hub, mountPath: /etc/cellplane, readOnly: true }
      volumes:
        - name: hub
          secret:
            secretName: {{ .Values.hubKubeconfigSecret | default (include "syncer.name" .) | quote }}
            defaultMode: 0440
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
