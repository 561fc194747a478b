import { jsonEqual } from '../../../runtime/json.js'
import { dns1035LabelProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Column, Copy, Kind } from '../../kind.js'
import { collect, ipFamilyOf } from '../../validation/checks.js'
import { selectorCell } from '../cells.js'
import { mergeConditions } from '../merge-status.js'
import { addressWarnings, rangeWarnings } from '../networking/addresses.js'
import { addressesOf, joinLoadBalancers } from '../networking/load-balancer.js'
import { assignAddresses, carryAddressesOver, dropHubAddresses, hubAddress } from './service-addresses.js'
import {
  defaultService,
  dropFieldsOfOldType,
  dropUnusedPolicy,
  hasClusterIp,
  hasNodePorts,
  isHeadless,
  isLoadBalancer,
  type Service,
  type ServiceSpec,
} from './service-spec.js'
import { TOPOLOGY_HINTS, TOPOLOGY_MODE, validateService, validateServiceStatus } from './service-validation.js'

export type { Service }

function ignoredFieldWarnings(spec: ServiceSpec): string[] {
  const { loadBalancerIP, externalIPs = [], sessionAffinity } = spec
  const given = { loadBalancerIP, externalIPs: externalIPs[0], SessionAffinity: sessionAffinity !== 'None' }
  return Object.entries(isHeadless(spec) ? given : {})
    .filter(([, value]) => value)
    .map(([field]) => `spec.${field} is ignored for headless services`)
}

function choosesAddress(service: Service, old?: Service): boolean {
  const { clusterIP = '' } = service.spec ?? {}
  const family = ipFamilyOf(clusterIP)
  return family !== undefined && clusterIP !== old?.spec?.clusterIP && clusterIP !== hubAddress(service, family)
}

function warnings(service: Service, old?: Service): string[] {
  const { spec = {}, metadata } = service
  const { externalIPs = [], loadBalancerSourceRanges = [] } = spec
  return collect(
    metadata.annotations?.[TOPOLOGY_HINTS] !== undefined &&
      `annotation ${TOPOLOGY_HINTS} is deprecated, please use ${TOPOLOGY_MODE} instead`,
    choosesAddress(service, old) && 'spec.clusterIP holds on the hub alone: each target allocates its own address',
    ignoredFieldWarnings(spec),
    externalIPs.flatMap((address, i) => addressWarnings(address, `spec.externalIPs[${i}]`)),
    addressWarnings(spec.loadBalancerIP, 'spec.loadBalancerIP'),
    loadBalancerSourceRanges.flatMap((range, i) => rangeWarnings(range, `spec.loadBalancerSourceRanges[${i}]`)),
    hasClusterIp(spec)
      ? Boolean(spec.externalName) && 'spec.externalName is ignored when spec.type is not "ExternalName"'
      : externalIPs.length > 0 && 'spec.externalIPs is ignored when spec.type is "ExternalName"',
  )
}

function externalIpCell(service: Service): string | undefined {
  const { spec = {} } = service
  if (!hasClusterIp(spec)) return spec.externalName
  const addresses = [...(isLoadBalancer(spec) ? addressesOf(service) : []), ...(spec.externalIPs ?? [])]
  return addresses.join(',') || (isLoadBalancer(spec) ? '<pending>' : '<none>')
}

function portsCell({ spec }: Service): string {
  const ports = spec?.ports?.map(
    ({ port, nodePort, protocol }) => `${port}${nodePort ? `:${nodePort}` : ''}/${protocol}`,
  )
  return ports?.join(',') || '<none>'
}

const columns: Column<Service>[] = [
  column('Type', ({ spec }) => spec?.type),
  column('Cluster-IP', ({ spec }) => spec?.clusterIP || '<none>'),
  column('External-IP', externalIpCell),
  column('Port(s)', portsCell),
  ageColumn,
  column('Selector', ({ spec }) => selectorCell({ matchLabels: spec?.selector }), { priority: 1 }),
]

function prepare(service: Service, original?: Service): void {
  dropHubAddresses(service, original)
  // Older clusters know this field, but refuse even its default on a ClusterIP Service with external IPs.
  const { spec = {} } = service
  if (!hasNodePorts(spec) && spec.externalTrafficPolicy === 'Cluster') delete spec.externalTrafficPolicy
}

function defaulted({ spec = {} }: Service): string[] {
  return collect(
    spec.internalTrafficPolicy === 'Cluster' && 'spec.internalTrafficPolicy',
    spec.allocateLoadBalancerNodePorts === true && 'spec.allocateLoadBalancerNodePorts',
    // Clusters without dual-stack support drop both fields, and give what these values ask for.
    spec.ipFamilyPolicy !== undefined && spec.ipFamilyPolicy !== 'RequireDualStack' && 'spec.ipFamilyPolicy',
    jsonEqual(spec.ipFamilies, ['IPv4']) && 'spec.ipFamilies',
  )
}

function addUp({ spec = {} }: Service, copies: readonly Copy<Service>[]): Service['status'] {
  const status = {
    // A copy that lags behind a change of type may still have addresses.
    loadBalancer: joinLoadBalancers(isLoadBalancer(spec) ? copies : []),
    conditions: mergeConditions(copies),
  }
  // Older clusters report no mode. Were it left to the defaults, the stored status would never equal this one.
  status.loadBalancer.ingress &&= status.loadBalancer.ingress.map((entry) =>
    entry.ip ? { ipMode: 'VIP', ...entry } : entry,
  )
  return status
}

export const serviceKind: Kind<Service> = {
  group: '',
  kind: 'Service',
  plural: 'services',
  shortNames: ['svc'],
  categories: ['all'],
  namespaced: true,
  versions: [builtInVersion('v1', 'Service')],
  hasStatus: true,
  createOnUpdate: true,
  returnsDeleted: true,
  nameProblems: dns1035LabelProblems,
  defaults: defaultService,
  prepareCreate(service) {
    dropUnusedPolicy(service.spec)
    assignAddresses(service)
  },
  prepareUpdate(next, old) {
    const { spec = {} } = next
    carryAddressesOver(spec, old.spec ?? {})
    dropFieldsOfOldType(spec, old.spec ?? {})
    dropUnusedPolicy(spec)
    assignAddresses(next)
    if (!isLoadBalancer(spec)) next.status = { ...next.status, loadBalancer: {} }
  },
  validate: validateService,
  validateStatus: validateServiceStatus,
  warnings,
  columns,
  selectable: [
    { name: 'spec.clusterIP', value: ({ spec }) => spec?.clusterIP ?? '' },
    { name: 'spec.type', value: ({ spec }) => spec?.type ?? '' },
  ],
  sync: { prepare, defaulted, addUp },
}
