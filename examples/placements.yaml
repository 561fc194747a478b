# Two ways to place by cells. `cellplane cell add zone=eu-a edge-1` puts a target in one.
#
# Each namespace labelled app=shop gets two targets that share a network and stand in different zones.
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata: { name: shop }
spec:
  namespaceSelector:
    matchLabels: { app: shop }
  numberOfTargets: 2
  cellAffinity: [network]
  spreadAcrossCells: [zone]
  # The two split a workload's replicas. Duplicate would give all of them to each.
  replicaScheduling: Divide
  # A target that is not Ready for five minutes is replaced within the network. Its copies go once the new ones are ready.
  failover: { afterSeconds: 300 }
---
# Each namespace labelled app=agent runs on every target in Europe.
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata: { name: agents }
spec:
  namespaceSelector:
    matchLabels: { app: agent }
  numberOfTargets: All
  cellSelector: { region: eu }
  # A change reaches one zone at a time, and halts at the first in which it does not become ready.
  rollout: { byCell: zone, maxConcurrent: 1 }
