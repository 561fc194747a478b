import type { V1PodDisruptionBudget } from '@kubernetes/client-node'
import type { BuiltIn, KubeObject, LabelSelector } from '../../../../apis/meta.js'
import { jsonEqual } from '../../../runtime/json.js'
import { builtInVersion } from '../../built-in-version.js'
import { putAnnotation, takeAnnotation } from '../annotations.js'

export type DisruptionBudget = BuiltIn<V1PodDisruptionBudget>

/**
 * An empty selector means no Pods in v1beta1 and all Pods in v1. Each version spells the other's meaning with a label
 * that no Pod carries.
 */
const ABSENT_LABEL = 'pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match'
const EVICTION_POLICY = 'cellplane.dev/unhealthy-pod-eviction-policy'

const noPods = (): LabelSelector => ({ matchExpressions: [{ key: ABSENT_LABEL, operator: 'Exists' }] })
const allPods = (): LabelSelector => ({ matchExpressions: [{ key: ABSENT_LABEL, operator: 'DoesNotExist' }] })

const isEmpty = ({ matchLabels = {}, matchExpressions = [] }: LabelSelector) =>
  Object.keys(matchLabels).length === 0 && matchExpressions.length === 0

/** The label stands for a whole selector, so it goes once a patch has put other terms beside it. */
export function dropAbsentLabel({ spec: { selector } = {} }: DisruptionBudget): void {
  if (!selector?.matchExpressions || jsonEqual(selector, noPods())) return
  selector.matchExpressions = selector.matchExpressions.filter(({ key }) => key !== ABSENT_LABEL)
  if (selector.matchExpressions.length === 0) delete selector.matchExpressions
}

function toStorage(object: KubeObject): DisruptionBudget {
  const budget = object as DisruptionBudget
  const { spec = {} } = budget
  if (spec.selector && isEmpty(spec.selector)) spec.selector = noPods()
  else if (jsonEqual(spec.selector, allPods())) spec.selector = {}
  const policy = takeAnnotation(budget, EVICTION_POLICY)
  if (policy) budget.spec = { ...spec, unhealthyPodEvictionPolicy: policy }
  return budget
}

function forTarget(budget: DisruptionBudget): { object: KubeObject; lost: string[] } {
  const { spec = {} } = budget
  if (spec.selector && isEmpty(spec.selector)) spec.selector = allPods()
  else if (jsonEqual(spec.selector, noPods())) spec.selector = {}
  const lost = spec.unhealthyPodEvictionPolicy ? ['spec.unhealthyPodEvictionPolicy'] : []
  delete spec.unhealthyPodEvictionPolicy
  return { object: budget, lost }
}

function fromStorage(budget: DisruptionBudget): KubeObject {
  putAnnotation(budget, EVICTION_POLICY, budget.spec?.unhealthyPodEvictionPolicy)
  return forTarget(budget).object
}

export const disruptionBudgetV1beta1 = builtInVersion<DisruptionBudget>('policy/v1beta1', 'PodDisruptionBudget', {
  deprecation:
    'policy/v1beta1 PodDisruptionBudget is deprecated in v1.21+, unavailable in v1.25+; use policy/v1 PodDisruptionBudget',
  conversion: { toStorage, fromStorage, forTarget },
})
