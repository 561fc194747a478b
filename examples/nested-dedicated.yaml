# A control plane with its own etcd, kube-apiserver and kube-controller-manager, on one of the namespace's targets.
apiVersion: cluster.x-k8s.io/v1alpha4
kind: Cluster
metadata: { name: globex }
spec:
  controlPlaneEndpoint: { host: globex-apiserver, port: 6443 }
  controlPlaneRef: { apiVersion: controlplane.cluster.x-k8s.io/v1alpha4, kind: NestedControlPlane, name: globex }
  infrastructureRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha4, kind: NestedCluster, name: globex }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha4
kind: NestedCluster
metadata: { name: globex }
spec:
  controlPlaneEndpoint: { host: localhost, port: 6443 }
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha4
kind: NestedControlPlane
metadata: { name: globex }
spec:
  etcd: { apiVersion: controlplane.cluster.x-k8s.io/v1alpha4, kind: NestedEtcd, name: globex }
  apiserver: { apiVersion: controlplane.cluster.x-k8s.io/v1alpha4, kind: NestedAPIServer, name: globex }
  controllerManager: { apiVersion: controlplane.cluster.x-k8s.io/v1alpha4, kind: NestedControllerManager, name: globex }
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha4
kind: NestedEtcd
metadata: { name: globex }
spec:
  replicas: 1
  patches:
    - kind: PersistentVolumeClaim
      spec: { resources: { requests: { storage: 8Gi } } }
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha4
kind: NestedAPIServer
metadata: { name: globex }
spec:
  replicas: 1
  version: v1.34.3
  resources: { requests: { cpu: 250m, memory: 512Mi } }
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha4
kind: NestedControllerManager
metadata: { name: globex }
spec: { replicas: 1 }
