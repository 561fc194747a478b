import type { V1IPBlock, V1NetworkPolicy, V1NetworkPolicyPeer, V1NetworkPolicyPort } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each, oneOf, portNumber, portNumberOrName } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { selectorCell } from '../cells.js'
import { isStrictSubset, parseRange, rangeWarnings, validateRange } from './addresses.js'

type NetworkPolicy = BuiltIn<V1NetworkPolicy>

interface Rule {
  ports: V1NetworkPolicyPort[]
  portsPath: string
  peers: V1NetworkPolicyPeer[]
  peersPath: string
}

/** The rules of both directions, in one shape. */
function rulesOf({ spec }: NetworkPolicy): Rule[] {
  const rule = (path: string, side: string, ports: Rule['ports'] = [], peers: Rule['peers'] = []): Rule => ({
    ports,
    portsPath: `${path}.ports`,
    peers,
    peersPath: `${path}.${side}`,
  })
  return [
    ...(spec?.ingress ?? []).map(({ ports, from }, i) => rule(`spec.ingress[${i}]`, 'from', ports, from)),
    ...(spec?.egress ?? []).map(({ ports, to }, i) => rule(`spec.egress[${i}]`, 'to', ports, to)),
  ]
}

function validateEndPort({ port, endPort }: V1NetworkPolicyPort, path: string): FieldError[] {
  if (endPort === undefined) return []
  if (port === undefined) return [invalid(path, endPort, 'may not be specified when `port` is not specified')]
  if (typeof port === 'string') return [invalid(path, endPort, 'may not be specified when `port` is non-numeric')]
  return collect(
    endPort < port && invalid(path, port, 'must be greater than or equal to `port`'),
    portNumber(endPort, path),
  )
}

function validatePort(port: V1NetworkPolicyPort, path: string): FieldError[] {
  return collect(
    oneOf(port.protocol, `${path}.protocol`, ['TCP', 'UDP', 'SCTP']),
    port.port !== undefined && portNumberOrName(port.port, `${path}.port`),
    validateEndPort(port, `${path}.endPort`),
  )
}

function validateIpBlock({ cidr, except }: V1IPBlock, path: string): FieldError[] {
  if (!cidr) return [required(`${path}.cidr`)]
  const block = parseRange(cidr)
  if (!block) return validateRange(cidr, `${path}.cidr`)
  return each(except, `${path}.except`, (text, at) => {
    const hole = parseRange(text)
    if (!hole) return validateRange(text, at)
    return isStrictSubset(hole, block) ? [] : [invalid(at, text, 'must be a strict subset of `cidr`')]
  })
}

function validatePeer({ podSelector, namespaceSelector, ipBlock }: V1NetworkPolicyPeer, path: string): FieldError[] {
  const selects = Boolean(podSelector ?? namespaceSelector)
  return collect(
    validateLabelSelector(podSelector, `${path}.podSelector`),
    validateLabelSelector(namespaceSelector, `${path}.namespaceSelector`),
    ipBlock && validateIpBlock(ipBlock, `${path}.ipBlock`),
    !ipBlock && !selects && required(path, 'must specify a peer'),
    ipBlock && selects && forbidden(path, 'may not specify both ipBlock and another peer'),
  )
}

function validate(policy: NetworkPolicy): FieldError[] {
  const { podSelector, policyTypes = [] } = policy.spec ?? {}
  return collect(
    validateLabelSelector(podSelector, 'spec.podSelector'),
    rulesOf(policy).flatMap(({ ports, portsPath, peers, peersPath }) => [
      ...each(ports, portsPath, validatePort),
      ...each(peers, peersPath, validatePeer),
    ]),
    policyTypes.length > 2
      ? invalid('spec.policyTypes', policyTypes, 'may not specify more than two policyTypes')
      : each(policyTypes, 'spec.policyTypes', (type, path) => oneOf(type, path, ['Ingress', 'Egress'])),
  )
}

function blockWarnings({ ipBlock }: V1NetworkPolicyPeer, path: string): string[] {
  if (!ipBlock) return []
  const holes = (ipBlock.except ?? []).flatMap((range, i) => rangeWarnings(range, `${path}.ipBlock.except[${i}]`))
  return [...rangeWarnings(ipBlock.cidr, `${path}.ipBlock.cidr`), ...holes]
}

export const networkPolicyKind: Kind<NetworkPolicy> = {
  group: 'networking.k8s.io',
  kind: 'NetworkPolicy',
  plural: 'networkpolicies',
  shortNames: ['netpol'],
  namespaced: true,
  versions: [builtInVersion('networking.k8s.io/v1', 'NetworkPolicy')],
  generationOf: ({ spec }) => spec,
  defaults(policy) {
    for (const port of rulesOf(policy).flatMap(({ ports }) => ports)) port.protocol ??= 'TCP'
    const { spec } = policy
    if (spec) spec.policyTypes ??= spec.egress?.length ? ['Ingress', 'Egress'] : ['Ingress']
  },
  validate,
  warnings: (policy) =>
    rulesOf(policy).flatMap(({ peers, peersPath }) =>
      peers.flatMap((peer, i) => blockWarnings(peer, `${peersPath}[${i}]`)),
    ),
  columns: [column('Pod-Selector', ({ spec }) => selectorCell(spec?.podSelector)), ageColumn],
  sync: {
    // A range of one port says no more than the port alone.
    defaulted: (policy) =>
      rulesOf(policy).flatMap(({ ports, portsPath }) =>
        ports.flatMap(({ port, endPort }, i) => (endPort && endPort === port ? `${portsPath}[${i}].endPort` : [])),
      ),
  },
}
