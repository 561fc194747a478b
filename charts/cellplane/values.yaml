# Required. None is published: build the Dockerfile, push it, and name it here, as in registry.example.com/cellplane:0.1.0.
image: ''
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# How users and syncers reach the hub: https://HOST[:PORT]. It goes into the certificate and every kubeconfig.
# Unset, it is the Service's name, which works only inside this cluster. Whatever is in between must pass TLS through.
externalUrl: ''

service:
  type: ClusterIP
  port: 6443
  # With the type NodePort. Unset, the cluster chooses.
  nodePort: null
  annotations: {}

# The claim that holds the store, unless etcd does. Uninstalling leaves it.
persistence:
  size: 8Gi
  # Unset, the cluster's default.
  storageClass: ''
  # A claim of your own, in place of a new one.
  existingClaim: ''

# More than one needs etcd.
replicas: 1

etcd:
  # The members of an etcd that you run.
  urls: []
  prefix: /cellplane
  # A Secret whose ca.crt verifies the members.
  caSecret: ''
  # A Secret whose tls.crt and tls.key are the hub's client certificate.
  clientSecret: ''
  # Leaves compaction to etcd itself, or to another of its users.
  keepHistory: false

# A Secret whose entry `keys` encrypts Secrets at rest: a base64 32-byte key a line, newest first.
encryptionKeySecret: ''

# Further flags of `cellplane serve`, and what they need.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 2Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
# Unset, replicas prefer different nodes.
affinity: {}
