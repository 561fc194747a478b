/** Pure: the names, addresses and versions on which a dedicated control plane's parts agree. */
import { isIPv6 } from 'node:net'
import type { Cluster, NestedCluster } from '../../../../apis/cluster/cluster.js'
import type { Endpoint } from '../../../../apis/cluster/common.js'
import { replicasOf, type Component, type Part } from '../../../../apis/cluster/control-plane.js'
import { canonicalAddress, parseRange } from '../../../registry/kinds/networking/addresses.js'
import { dns1035LabelProblems } from '../../../runtime/names.js'
import { Obstacle } from '../obstacle.js'

export const ETCD_PORT = 2379
export const ETCD_PEER_PORT = 2380

/** What follows the Cluster's name in those of a part's StatefulSet and Service. */
export const SUFFIXES = { etcd: 'etcd', apiserver: 'apiserver', controllerManager: 'controller-manager' }

/** A longer StatefulSet name does not fit into the label that names its Pods' revision. */
const LONGEST_NAME = 52 - `-${SUFFIXES.controllerManager}`.length

export interface Layout {
  /** The Cluster's. */
  name: string
  components: Record<Part, Component>
  endpoint: Endpoint
  apiServerPort: number
  /** What the API server's certificate must cover. */
  apiServerHosts: string[]
  /** Host names leave the namespace out, for a target may call it otherwise. */
  members: { name: string; host: string }[]
  serviceDomain: string
  serviceRanges: string[]
  podRanges: string[]
}

export const urlOf = ({ host, port }: Endpoint): string => `https://${isIPv6(host) ? `[${host}]` : host}:${port}`

/** The address that the Service `kubernetes` gets. */
function firstAddressOf(text: string): string | undefined {
  const { bits = '', prefix = 0 } = parseRange(text) ?? {}
  const first = `${bits.slice(0, prefix).padEnd(bits.length, '0').slice(0, -1)}1`
  const [group, radix, separator] = bits.length === 32 ? [/.{8}/g, 10, '.'] : [/.{16}/g, 16, ':']
  return canonicalAddress((first.match(group) ?? []).map((it) => parseInt(it, 2).toString(radix)).join(separator))
}

export function layOut(
  cluster: Cluster,
  infrastructure: NestedCluster | undefined,
  components: Layout['components'],
): Layout {
  const { name } = cluster.metadata
  if (name.length > LONGEST_NAME || dns1035LabelProblems(name).length > 0) {
    const rule = `start with a letter and have at most ${LONGEST_NAME} characters`
    throw new Obstacle('InvalidName', `the name of a Cluster with a dedicated control plane must ${rule}`)
  }
  const { apiServerPort = 6443, serviceDomain: domain, services, pods } = cluster.spec.clusterNetwork ?? {}
  const serviceDomain = domain || 'cluster.local'
  const serviceRanges = services?.cidrBlocks.length ? services.cidrBlocks : ['10.32.0.0/16']
  const service = { host: `${name}-apiserver`, port: apiServerPort }
  const named = [cluster, infrastructure].flatMap((it) => it?.spec.controlPlaneEndpoint ?? []).filter((it) => it.host)
  const apiServerHosts = [
    ...[...named, service].map(({ host }) => host),
    ...['kubernetes', 'kubernetes.default', 'kubernetes.default.svc', `kubernetes.default.svc.${serviceDomain}`],
    ...serviceRanges.flatMap((range) => firstAddressOf(range) ?? []),
    ...['localhost', '127.0.0.1'],
  ]
  const members = Array.from({ length: replicasOf(components.etcd) }, (_, i) => `${name}-etcd-${i}`)
  return {
    name,
    components,
    endpoint: named[0] ?? service,
    apiServerPort,
    apiServerHosts,
    members: members.map((member) => ({ name: member, host: `${member}.${name}-etcd` })),
    serviceDomain,
    serviceRanges,
    podRanges: pods?.cidrBlocks ?? [],
  }
}
