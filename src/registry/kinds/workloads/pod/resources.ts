import { compareQuantities, sumQuantities } from '../../../../runtime/quantity.js'
import { COMPUTE, containersNeed, isHugePages, nanosOf } from '../pod-spec/resources.js'
import type { PodSpec } from '../types.js'

/** Unlike a template, a Pod requests what it is limited to, unless it says otherwise. */
export function defaultRequests(spec: PodSpec): void {
  for (const { resources } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests }
  }
  const shared = spec.resources
  if (!shared?.limits) return
  const limits = Object.entries(shared.limits).filter(([name]) => COMPUTE.includes(name) || isHugePages(name))
  const needs = COMPUTE.map((name) => [name, containersNeed(spec, 'requests', name)]).filter(([, need]) => need)
  shared.requests = { ...Object.fromEntries([...limits, ...needs] as [string, string][]), ...shared.requests }
}

export function qosClassOf(spec: PodSpec): string {
  const hasBudget = COMPUTE.some((name) => spec.resources?.limits?.[name] ?? spec.resources?.requests?.[name])
  const budgets = hasBudget
    ? [spec.resources]
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ resources }) => resources)
  const amounts = (side: 'requests' | 'limits', name: string) => budgets.map((budget) => budget?.[side]?.[name] ?? '0')
  const isSet = (amount: string) => nanosOf(amount) > 0n
  if (!COMPUTE.some((name) => amounts('requests', name).some(isSet) || amounts('limits', name).some(isSet)))
    return 'BestEffort'
  const isGuaranteed = (name: string) =>
    amounts('limits', name).every(isSet) &&
    compareQuantities(sumQuantities(amounts('requests', name)), sumQuantities(amounts('limits', name))) === 0
  return COMPUTE.every(isGuaranteed) ? 'Guaranteed' : 'Burstable'
}
