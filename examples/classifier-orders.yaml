# An order on the hub labels a target, and the add-on that was ordered follows the label.
# Apply it in the workspace that holds the targets, and then order monitoring for one of them:
#
#   kubectl create configmap monitoring-edge-1 --from-literal=target=edge-1
#   kubectl label configmap monitoring-edge-1 order=monitoring
#
# Deleting the order takes the add-on off that target, unless it is the last one: no move leaves a namespace nowhere.
apiVersion: lib.projectsveltos.io/v1beta1
kind: ManagementClusterClassifier
metadata: { name: monitoring-orders }
spec:
  matchResources:
    - group: ''
      version: v1
      kind: ConfigMap
      namespace: default
      labelFilters: [{ key: order, operation: Equal, value: monitoring }]
  classificationLua: |
    function evaluate(resources)
      local targets = {}
      for _, order in ipairs(resources) do
        table.insert(targets, { kind = "SyncTarget", name = getResource(order.data, "target") })
      end
      return targets
    end
  classifierLabels:
    - { key: addons.example.com/monitoring, value: ordered }
---
apiVersion: scheduling.kcp.io/v1alpha1
kind: Location
metadata:
  name: monitored
  labels: { addon: monitoring }
spec:
  instanceSelector:
    matchLabels: { addons.example.com/monitoring: ordered }
---
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata: { name: monitoring }
spec:
  namespaceSelector:
    matchLabels: { addon: monitoring }
  locationSelectors: [{ matchLabels: { addon: monitoring } }]
  numberOfTargets: All
---
apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
  labels: { addon: monitoring }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: node-exporter, namespace: monitoring }
spec:
  selector:
    matchLabels: { app: node-exporter }
  template:
    metadata:
      labels: { app: node-exporter }
    spec:
      containers: [{ name: exporter, image: quay.io/prometheus/node-exporter:v1.8.2 }]
