import type { V1EndpointAddress, V1Endpoints, V1EndpointSubset } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, invalid, required } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each, ipFamilyOf, oneOf, portNumber, protocols } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { abridged } from '../cells.js'
import { addressWarnings, validateReachableAddress } from '../networking/addresses.js'
import { validateAppProtocol } from './service-validation.js'

type Endpoints = BuiltIn<V1Endpoints>

const ADDRESS_LISTS = ['addresses', 'notReadyAddresses'] as const
const SHOWN = 3

function validateAddress({ ip, hostname, nodeName }: V1EndpointAddress, path: string): FieldError[] {
  const unreachable = validateReachableAddress(ip, `${path}.ip`)
  const names = collect(
    hostname ? problemsAt(`${path}.hostname`, hostname, dnsLabelProblems) : [],
    nodeName !== undefined && problemsAt(`${path}.nodeName`, nodeName, dnsSubdomainProblems),
  )
  if (ipFamilyOf(ip)) return [...names, ...unreachable]
  return [...unreachable, ...names, invalid(`${path}.ip`, ip, 'must be a valid IP address')]
}

function validateSubset(subset: V1EndpointSubset, path: string): FieldError[] {
  const { ports = [] } = subset
  return collect(
    !subset.addresses && !subset.notReadyAddresses && required(path, 'must specify `addresses` or `notReadyAddresses`'),
    ADDRESS_LISTS.flatMap((list) => each(subset[list], `${path}.${list}`, validateAddress)),
    each(ports, `${path}.ports`, ({ name, port, protocol, appProtocol }, at) =>
      collect(
        name ? problemsAt(`${at}.name`, name, dnsLabelProblems) : ports.length > 1 && required(`${at}.name`),
        portNumber(port, `${at}.port`),
        oneOf(protocol, `${at}.protocol`, protocols),
        validateAppProtocol(appProtocol, at),
      ),
    ),
  )
}

function warnings({ subsets = [] }: Endpoints): string[] {
  return subsets.flatMap((subset, i) =>
    ADDRESS_LISTS.flatMap((list) =>
      (subset[list] ?? []).flatMap(({ ip }, j) => addressWarnings(ip, `subsets[${i}].${list}[${j}].ip`)),
    ),
  )
}

const withPort = (ip: string, port: number) => (ip.includes(':') ? `[${ip}]:${port}` : `${ip}:${port}`)

/** Every address counts once for each port. Only the pairs that are shown are built, as there can be very many. */
function endpointsCell({ subsets }: Endpoints): string {
  if (!subsets) return '<none>'
  const count = subsets.reduce((sum, { addresses = [], ports }) => sum + addresses.length * (ports?.length ?? 1), 0)
  const first = subsets.flatMap(({ addresses = [], ports }) => {
    const ips = addresses.slice(0, SHOWN).map(({ ip }) => ip)
    return ports?.slice(0, SHOWN).flatMap(({ port }) => ips.map((ip) => withPort(ip, port))) ?? ips
  })
  return abridged(first, SHOWN, ',', count)
}

export const endpointsKind: Kind<Endpoints> = {
  group: '',
  kind: 'Endpoints',
  plural: 'endpoints',
  shortNames: ['ep'],
  namespaced: true,
  versions: [
    builtInVersion('v1', 'Endpoints', {
      deprecation: 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice',
    }),
  ],
  createOnUpdate: true,
  defaults({ subsets = [] }) {
    for (const port of subsets.flatMap(({ ports }) => ports ?? [])) port.protocol ||= 'TCP'
  },
  validate: ({ subsets }) => each(subsets, 'subsets', validateSubset),
  warnings,
  columns: [column('Endpoints', endpointsCell), ageColumn],
}
