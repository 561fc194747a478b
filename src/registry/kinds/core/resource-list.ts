import { qualifiedNameProblems } from '../../../runtime/names.js'
import { collect } from '../../validation/checks.js'

export type ResourceList = Record<string, string>

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage']

export const countedResources = [
  'pods',
  'resourcequotas',
  'services',
  'replicationcontrollers',
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
  'services.nodeports',
  'services.loadbalancers',
]

const QUOTA_RESOURCES = [
  ...COMPUTE.flatMap((name) => [name, `requests.${name}`, `limits.${name}`]),
  'requests.storage',
  ...countedResources,
]

export const isQuotaResource = (name: string): boolean =>
  QUOTA_RESOURCES.includes(name) || /^(requests\.)?hugepages-/.test(name)

const isForeign = (name: string) => name.includes('/') && !name.includes('kubernetes.io/')

/** Defined outside Kubernetes, as a device is, under a name that a quota can refer to. */
export const isExtendedResource = (name: string): boolean =>
  isForeign(name) && !name.startsWith('requests.') && qualifiedNameProblems(`requests.${name}`).length === 0

export function resourceNameProblems(name: string): string[] {
  const problems = qualifiedNameProblems(name)
  if (problems.length > 0 || name.includes('/')) return problems
  return collect(name !== 'storage' && !isQuotaResource(name) && 'must be a standard resource type or fully qualified')
}

export function containerResourceProblems(name: string): string[] {
  return collect(
    resourceNameProblems(name),
    !name.includes('/') &&
      !COMPUTE.includes(name) &&
      !name.startsWith('hugepages-') &&
      'must be a standard resource for containers',
    isForeign(name) && !isExtendedResource(name) && "doesn't follow extended resource name standard",
  )
}
