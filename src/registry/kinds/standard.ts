import type { Kind } from '../kind.js'
import { autoscalerKind } from './autoscaling/autoscaler.js'
import { leaseKind } from './coordination/lease.js'
import { claimKind } from './core/claim.js'
import { configMapKind } from './core/config-map.js'
import { eventKind } from './core/event.js'
import { namespaceKind } from './core/namespace.js'
import { secretKind } from './core/secret.js'
import { serviceAccountKind } from './core/service-account.js'
import { serviceKind } from './core/service.js'
import { ingressKind } from './networking/ingress.js'
import { networkPolicyKind } from './networking/network-policy.js'
import { disruptionBudgetKind } from './policy/disruption-budget.js'

/** Kubernetes' own kinds, apart from those that run Pods and from CustomResourceDefinitions. */
export const standardKinds: readonly Kind[] = [
  namespaceKind,
  eventKind,
  configMapKind,
  secretKind,
  serviceAccountKind,
  serviceKind,
  claimKind,
  ingressKind,
  networkPolicyKind,
  disruptionBudgetKind,
  autoscalerKind,
  leaseKind,
]
