import type { Kind } from '../kind.js'
import { admissionPolicyBindingKind } from './admission/policy-binding.js'
import { admissionPolicyKind } from './admission/policy.js'
import { mutatingWebhooksKind, validatingWebhooksKind } from './admission/webhooks.js'
import { autoscalerKind } from './autoscaling/autoscaler.js'
import { leaseKind } from './coordination/lease.js'
import { alwaysEmptyKinds } from './core/always-empty.js'
import { claimKind } from './core/claim.js'
import { configMapKind } from './core/config-map.js'
import { endpointsKind } from './core/endpoints.js'
import { eventKind } from './core/event.js'
import { limitRangeKind } from './core/limit-range.js'
import { namespaceKind } from './core/namespace.js'
import { resourceQuotaKind } from './core/resource-quota.js'
import { secretKind } from './core/secret.js'
import { serviceAccountKind } from './core/service-account.js'
import { serviceKind } from './core/service.js'
import { endpointSliceKind } from './discovery/endpoint-slice.js'
import { ingressClassKind } from './networking/ingress-class.js'
import { ingressKind } from './networking/ingress.js'
import { networkPolicyKind } from './networking/network-policy.js'
import { disruptionBudgetKind } from './policy/disruption-budget.js'
import { clusterRoleBindingKind, roleBindingKind } from './rbac/bindings.js'
import { clusterRoleKind, roleKind } from './rbac/roles.js'
import { priorityClassKind } from './scheduling/priority-class.js'
import { storageClassKind } from './storage/storage-class.js'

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
  endpointsKind,
  endpointSliceKind,
  limitRangeKind,
  resourceQuotaKind,
  roleKind,
  clusterRoleKind,
  roleBindingKind,
  clusterRoleBindingKind,
  storageClassKind,
  ingressClassKind,
  priorityClassKind,
  mutatingWebhooksKind,
  validatingWebhooksKind,
  admissionPolicyKind,
  admissionPolicyBindingKind,
  ...alwaysEmptyKinds,
]
