import type { V1Service, V1ServiceSpec } from '@kubernetes/client-node'
import type { BuiltIn, Wire } from '../../../../apis/meta.js'
import { jsonEqual } from '../../../runtime/json.js'

export type Service = BuiltIn<V1Service>
export type ServiceSpec = Wire<V1ServiceSpec>

export const isHeadless = (spec: ServiceSpec): boolean => spec.clusterIP === 'None'
export const isLoadBalancer = (spec: ServiceSpec): boolean => spec.type === 'LoadBalancer'
export const hasClusterIp = (spec: ServiceSpec): boolean => spec.type !== 'ExternalName'
export const hasNodePorts = (spec: ServiceSpec): boolean => spec.type === 'NodePort' || isLoadBalancer(spec)

export const hasHealthCheck = (spec: ServiceSpec): boolean =>
  isLoadBalancer(spec) && spec.externalTrafficPolicy === 'Local'

export const isExternallyAccessible = (spec: ServiceSpec): boolean =>
  hasNodePorts(spec) || (spec.type === 'ClusterIP' && Boolean(spec.externalIPs?.length))

export function defaultService(service: Service): void {
  const spec = (service.spec ??= {})
  spec.type ||= 'ClusterIP'
  spec.sessionAffinity ||= 'None'
  if (spec.sessionAffinity === 'None') delete spec.sessionAffinityConfig
  if (spec.sessionAffinity === 'ClientIP' && spec.sessionAffinityConfig?.clientIP?.timeoutSeconds === undefined) {
    spec.sessionAffinityConfig = { clientIP: { timeoutSeconds: 10800 } }
  }
  for (const port of spec.ports ?? []) {
    port.protocol ||= 'TCP'
    port.targetPort ||= port.port
  }
  if (isExternallyAccessible(spec)) spec.externalTrafficPolicy ||= 'Cluster'
  if (hasClusterIp(spec)) spec.internalTrafficPolicy ??= 'Cluster'
  if (!isLoadBalancer(spec)) return
  spec.allocateLoadBalancerNodePorts ??= true
  for (const entry of service.status?.loadBalancer?.ingress ?? []) if (entry.ip) entry.ipMode ??= 'VIP'
}

export const trafficPolicies = ['Cluster', 'Local']

/** An ExternalName Service has no traffic to steer. An unknown policy stays, to be refused. */
export function dropUnusedPolicy(spec: ServiceSpec = {}): void {
  if (!hasClusterIp(spec) && trafficPolicies.includes(spec.internalTrafficPolicy ?? ''))
    delete spec.internalTrafficPolicy
}

const fieldsByUse: [usedBy: (spec: ServiceSpec) => boolean, fields: (keyof ServiceSpec)[]][] = [
  [hasClusterIp, ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy']],
  [hasHealthCheck, ['healthCheckNodePort']],
  [isLoadBalancer, ['allocateLoadBalancerNodePorts', 'loadBalancerClass']],
  [isExternallyAccessible, ['externalTrafficPolicy']],
]

/** When a change of type leaves fields without a use, those that the same write did not touch are cleared. */
export function dropFieldsOfOldType(next: ServiceSpec, old: ServiceSpec): void {
  for (const [usedBy, fields] of fieldsByUse) {
    if (!usedBy(old) || usedBy(next)) continue
    for (const field of fields) if (jsonEqual(next[field], old[field])) delete next[field]
  }
  if (!hasNodePorts(old) || hasNodePorts(next)) return
  const known = new Set(old.ports?.map(({ nodePort }) => nodePort))
  if (next.ports?.every(({ nodePort }) => !nodePort || known.has(nodePort))) {
    for (const port of next.ports) delete port.nodePort
  }
}
