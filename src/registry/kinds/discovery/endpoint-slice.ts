import type { DiscoveryV1EndpointPort, V1Endpoint, V1EndpointSlice } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { duplicate, type FieldError, invalid, tooMany } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems, labelValueProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import {
  collect,
  each,
  ipFamilyOf,
  oneOf,
  present,
  protocols,
  repeats,
  requiredOneOf,
  unchanged,
} from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { abridged } from '../cells.js'
import { validateAppProtocol } from '../core/service-validation.js'
import { validateDomain } from '../domain-names.js'
import { addressWarnings, canonicalAddress, validateReachableAddress } from '../networking/addresses.js'

type EndpointSlice = BuiltIn<V1EndpointSlice>

/** Checks each item, unless there are too many of them. */
function eachOfAtMost<T>(most: number, ...[items = [], path, check]: Parameters<typeof each<T>>): FieldError[] {
  return items.length > most ? [tooMany(path, items.length, most)] : each(items, path, check)
}

function validatePorts(ports: DiscoveryV1EndpointPort[] | undefined): FieldError[] {
  const repeated = repeats<string>()
  return eachOfAtMost(20_000, ports, 'ports', ({ name = '', protocol, appProtocol }, path) =>
    collect(
      name ? problemsAt(`${path}.name`, name, dnsLabelProblems) : [],
      repeated(name) && duplicate(`${path}.name`, name),
      oneOf(protocol, `${path}.protocol`, protocols),
      validateAppProtocol(appProtocol, path),
    ),
  )
}

function validateAddresses(addresses: string[] | undefined, type: string, field: string): FieldError[] {
  return eachOfAtMost(100, addresses, field, (address, path) => {
    if (type === 'FQDN') return validateDomain(address.replace(/\.$/, ''), path, 2)
    if (type !== 'IPv4' && type !== 'IPv6') return []
    const canonical = canonicalAddress(address)
    return collect(
      canonical !== undefined &&
        ipFamilyOf(canonical) !== type &&
        invalid(field, address, `must be an ${type} address`),
      type === 'IPv6' &&
        (canonical ?? address) !== address &&
        invalid(path, address, `must be in canonical form ("${canonical}")`),
      validateReachableAddress(address, path),
    )
  })
}

function validateHints(hints: { name: string }[] | undefined, field: string, rule: (name: string) => string[]) {
  const repeated = repeats<string>()
  return eachOfAtMost(8, hints, field, ({ name }, path) =>
    collect(repeated(name) && duplicate(`${path}.name`, name), problemsAt(`${path}.name`, name, rule)),
  )
}

function validateEndpoint({ addresses, nodeName, hostname, hints }: V1Endpoint, type: string, path: string) {
  return collect(
    present(addresses, `${path}.addresses`, 'must contain at least 1 address'),
    validateAddresses(addresses, type, `${path}.addresses`),
    nodeName !== undefined && problemsAt(`${path}.nodeName`, nodeName, dnsSubdomainProblems),
    hostname !== undefined && problemsAt(`${path}.hostname`, hostname, dnsLabelProblems),
    validateHints(hints?.forZones, `${path}.hints.forZones`, labelValueProblems),
    validateHints(hints?.forNodes, `${path}.hints.forNodes`, dnsSubdomainProblems),
  )
}

function validate({ addressType, ports, endpoints }: EndpointSlice, old?: EndpointSlice): FieldError[] {
  return collect(
    requiredOneOf(addressType, 'addressType', ['FQDN', 'IPv4', 'IPv6']),
    validatePorts(ports),
    eachOfAtMost(1000, endpoints, 'endpoints', (endpoint, path) => validateEndpoint(endpoint, addressType, path)),
    old && unchanged(addressType, old.addressType, 'addressType'),
  )
}

function warnings({ addressType, endpoints = [] }: EndpointSlice, old?: EndpointSlice): string[] {
  if (addressType === 'FQDN') return collect(!old && 'spec.addressType: FQDN endpoints are deprecated')
  return endpoints.flatMap(({ addresses = [] }, i) =>
    addresses.flatMap((address, j) => addressWarnings(address, `endpoints[${i}].addresses[${j}]`)),
  )
}

/** The field can be read in v1, but not written. */
function dropTopology({ endpoints = [] }: EndpointSlice): void {
  for (const endpoint of endpoints) delete endpoint.deprecatedTopology
}

const listCell = (items: string[]) => abridged(items, 3) || '<unset>'

export const endpointSliceKind: Kind<EndpointSlice> = {
  group: 'discovery.k8s.io',
  kind: 'EndpointSlice',
  plural: 'endpointslices',
  namespaced: true,
  versions: [builtInVersion('discovery.k8s.io/v1', 'EndpointSlice')],
  generationOf: ({ metadata, addressType, endpoints, ports }) => [metadata.labels, addressType, endpoints, ports],
  defaults({ ports = [] }) {
    for (const port of ports) {
      port.name ??= ''
      port.protocol ??= 'TCP'
    }
  },
  prepareCreate: dropTopology,
  prepareUpdate: dropTopology,
  validate,
  warnings,
  columns: [
    column('AddressType', ({ addressType }) => addressType),
    column('Ports', ({ ports = [] }) => listCell(ports.map(({ port, name }) => String(port ?? name)))),
    column('Endpoints', ({ endpoints = [] }) => listCell(endpoints.flatMap(({ addresses = [] }) => addresses))),
    ageColumn,
  ],
}
