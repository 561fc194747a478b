# A control plane that is a child workspace. Its kubeconfig is the key `value` of the Secret acme-kubeconfig.
apiVersion: cluster.x-k8s.io/v1alpha4
kind: Cluster
metadata: { name: acme }
spec:
  controlPlaneRef: { apiVersion: controlplane.cluster.x-k8s.io/v1alpha4, kind: NestedControlPlane, name: acme }
  infrastructureRef: { apiVersion: infrastructure.cluster.x-k8s.io/v1alpha4, kind: NestedCluster, name: acme }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha4
kind: NestedCluster
metadata: { name: acme }
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha4
kind: NestedControlPlane
metadata: { name: acme }
