# Required. None is published: build the Dockerfile, push it, and name it here, as in registry.example.com/cellplane:0.1.0.
image: ''
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# One of these two is required: the text of the file that `cellplane target add NAME --syncer-kubeconfig FILE` writes
# (--set-file hubKubeconfig=FILE), or a Secret that has it as its entry `kubeconfig`.
hubKubeconfig: ''
hubKubeconfigSecret: ''

# Other replicas of the hub, where no one name leads to them all: https://HOST[:PORT].
hubAddresses: []

# What the syncer may copy, as RESOURCE or RESOURCE.GROUP. These are the resources of the `kubernetes` export.
syncedResources:
  - configmaps
  - persistentvolumeclaims
  - pods
  - secrets
  - serviceaccounts
  - services
  - daemonsets.apps
  - deployments.apps
  - statefulsets.apps
  - horizontalpodautoscalers.autoscaling
  - cronjobs.batch
  - jobs.batch
  - ingresses.extensions
  - ingresses.networking.k8s.io
  - networkpolicies.networking.k8s.io
  - poddisruptionbudgets.policy
# Those of the target's other exports, its imported APIs and its spec.extraResources, as in certificates.cert-manager.io.
extraResources: []

# Whether logs, exec and port-forward from the hub may reach this cluster's Pods.
tunnel: true

# Further flags of `cellplane-syncer`, and variables such as HTTPS_PROXY.
extraArgs: []
extraEnv: []

resources:
  requests: { cpu: 50m, memory: 128Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
