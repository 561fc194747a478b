/** What each name in a quota's `spec.hard` counts. Any other name limits what only a cluster can know, or share out. */
import type { GroupResource, KubeObject } from '../../../apis/meta.js'
import type { Claim } from '../kinds/core/claim.js'
import type { ResourceQuota } from '../kinds/core/resource-quota.js'
import type { Service } from '../kinds/core/service.js'
import type { Pod } from '../kinds/workloads/types.js'

export interface Counter extends GroupResource {
  /** How much one object uses. Unset: one. */
  weigh?(this: void, object: KubeObject): number
}

export interface Limit extends Counter {
  name: string
  /** As the quota has it. */
  hard: string
}

const core = (resource: string, weigh?: Counter['weigh']): Counter => ({ group: '', resource, weigh })

const isUnfinished = ({ status }: Pod) => Number(status?.phase !== 'Succeeded' && status?.phase !== 'Failed')

function nodePortsOf({ spec }: Service): number {
  const { type, ports = [], allocateLoadBalancerNodePorts } = spec ?? {}
  if (type === 'LoadBalancer' && allocateLoadBalancerNodePorts === false)
    return ports.filter((it) => it.nodePort).length
  return type === 'NodePort' || type === 'LoadBalancer' ? ports.length : 0
}

const LEGACY = new Map<string, Counter>([
  ...['configmaps', 'persistentvolumeclaims', 'resourcequotas', 'secrets', 'services'].map(
    (resource) => [resource, core(resource)] as const,
  ),
  ['pods', core('pods', isUnfinished)],
  ['services.loadbalancers', core('services', ({ spec }: Service) => Number(spec?.type === 'LoadBalancer'))],
  ['services.nodeports', core('services', nodePortsOf)],
])

function counterNamed(name: string): Counter | undefined {
  const [, resource, group = ''] = /^count\/([^.]+)(?:\.(.+))?$/.exec(name) ?? []
  if (resource) return { group, resource }
  const [, storageClass] = /^(.+)\.storageclass\.storage\.k8s\.io\/persistentvolumeclaims$/.exec(name) ?? []
  if (!storageClass) return LEGACY.get(name)
  return core('persistentvolumeclaims', ({ spec }: Claim) => Number(spec?.storageClassName === storageClass))
}

export const isScoped = ({ spec }: ResourceQuota): boolean =>
  Boolean(spec?.scopes?.length || spec?.scopeSelector?.matchExpressions?.length)

/** The limits that the hub enforces, by name. */
export function limitsOf(quota: ResourceQuota): Limit[] {
  const hard = isScoped(quota) ? [] : Object.entries(quota.spec?.hard ?? {})
  return hard
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, hard]) => {
      const counter = counterNamed(name)
      return counter ? { ...counter, name, hard } : []
    })
}
