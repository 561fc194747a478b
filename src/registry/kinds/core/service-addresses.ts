import { createHash } from 'node:crypto'
import { duplicate, type FieldError, forbidden, invalid } from '../../../runtime/field-errors.js'
import { jsonEqual, valueAt } from '../../../runtime/json.js'
import { collect, each, ipAddress, ipFamilyOf, oneOf, repeats } from '../../validation/checks.js'
import { hasClusterIp, isHeadless, type Service, type ServiceSpec } from './service-spec.js'

/**
 * A Service's cluster IPs and IP families. Tools wait for an address, so the hub gives one; nothing routes it, so it
 * follows from the UID and needs no allocator. Both families are on offer, because any target may have either.
 */

const POLICIES = ['PreferDualStack', 'RequireDualStack', 'SingleStack']

export function hubAddress({ metadata }: Service, family: string): string {
  const hash = createHash('sha256')
    .update(metadata.uid ?? '')
    .digest()
  const host = 1 + (hash.readUInt8(2) % 254)
  if (family === 'IPv6') return `fd00:10:96::${((hash.readUInt8(1) << 8) | host).toString(16)}`
  return `10.${96 + (hash.readUInt8(0) % 16)}.${hash.readUInt8(1)}.${host}`
}

const selectsNothing = (spec: ServiceSpec) => isHeadless(spec) && Object.keys(spec.selector ?? {}).length === 0

/** An update that leaves the addresses out keeps them, and one that changes `clusterIP` alone changes both fields. */
export function carryAddressesOver(next: ServiceSpec, old: ServiceSpec): void {
  if (hasClusterIp(old) && hasClusterIp(next)) {
    next.clusterIP ||= old.clusterIP
    next.ipFamilyPolicy ??= old.ipFamilyPolicy
  }
  if (!next.clusterIPs?.length) next.clusterIPs = old.clusterIPs
  if (next.clusterIP !== old.clusterIP && jsonEqual(next.clusterIPs, old.clusterIPs)) delete next.clusterIPs
  if (next.ipFamilyPolicy !== 'SingleStack') return
  for (const field of ['clusterIPs', 'ipFamilies'] as const) {
    if (jsonEqual(next[field], old[field])) next[field] &&= next[field].slice(0, 1)
  }
}

function familiesOf(spec: ServiceSpec): string[] {
  const given = spec.ipFamilies ?? []
  const implied = (spec.clusterIPs ?? []).slice(given.length).flatMap((address) => ipFamilyOf(address) ?? [])
  const [first = 'IPv4', second] = [...given, ...implied]
  if (second) return [first, second]
  const both = selectsNothing(spec) ? spec.ipFamilyPolicy !== 'SingleStack' : spec.ipFamilyPolicy === 'RequireDualStack'
  return both ? [first, first === 'IPv4' ? 'IPv6' : 'IPv4'] : [first]
}

export function assignAddresses(service: Service): void {
  const { spec = {} } = service
  if (spec.clusterIP && !spec.clusterIPs?.length) spec.clusterIPs = [spec.clusterIP]
  if (!hasClusterIp(spec) || validateGiven(spec).length > 0) return
  spec.ipFamilyPolicy ??= selectsNothing(spec) ? 'RequireDualStack' : 'SingleStack'
  if (validateSingleStack(spec).length > 0) return
  spec.ipFamilies = familiesOf(spec)
  if (isHeadless(spec)) return
  spec.clusterIPs = spec.ipFamilies.map((family, i) => spec.clusterIPs?.[i] ?? hubAddress(service, family))
  spec.clusterIP = spec.clusterIPs[0]
}

function validatePrimary({ clusterIP, clusterIPs = [] }: ServiceSpec): FieldError[] {
  if (clusterIPs[0] === (clusterIP || undefined)) return []
  const why = clusterIP ? 'first value must match `clusterIP`' : 'must be empty when `clusterIP` is not specified'
  return [invalid('spec.clusterIPs', clusterIPs, why)]
}

function validateClusterIps({ clusterIPs = [], ipFamilies = [] }: ServiceSpec): FieldError[] {
  const field = 'spec.clusterIPs'
  const malformed = each(clusterIPs, field, (address, path, i) => {
    if (i > 0 || address !== 'None') return ipAddress(address, path)
    return collect(clusterIPs.length > 1 && invalid(field, clusterIPs, "'None' must be the first and only value"))
  })
  const tooMany = clusterIPs.length > 2 && invalid(field, clusterIPs, 'may only hold up to 2 values')
  if (malformed.length > 0 || clusterIPs[0] === 'None') return collect(malformed, tooMany)
  const families = clusterIPs.map(ipFamilyOf)
  return collect(
    tooMany,
    families.length > 1 &&
      new Set(families).size === 1 &&
      invalid(field, clusterIPs, 'may specify no more than one IP for each IP family'),
    each(clusterIPs, field, (address, path, i) =>
      collect(
        ['IPv4', 'IPv6'].includes(ipFamilies[i] ?? '') &&
          ipFamilies[i] !== families[i] &&
          invalid(path, address, `expected an ${ipFamilies[i]} value as indicated by \`ipFamilies[${i}]\``),
      ),
    ),
  )
}

function validateGiven(spec: ServiceSpec): FieldError[] {
  const repeated = repeats<string>()
  return collect(
    validatePrimary(spec),
    each(spec.ipFamilies, 'spec.ipFamilies', (family, path) =>
      collect(oneOf(family, path, ['IPv4', 'IPv6']), repeated(family) && duplicate(path, family)),
    ),
    oneOf(spec.ipFamilyPolicy, 'spec.ipFamilyPolicy', POLICIES),
    validateClusterIps(spec),
  )
}

function validateSingleStack({ ipFamilyPolicy, clusterIPs, ipFamilies }: ServiceSpec): FieldError[] {
  if (ipFamilyPolicy !== 'SingleStack') return []
  return Object.entries({ 'cluster IPs': clusterIPs, 'IP families': ipFamilies })
    .filter(([, values]) => values?.length === 2)
    .map(([what]) => `must be 'RequireDualStack' or 'PreferDualStack' when multiple ${what} are specified`)
    .map((why) => invalid('spec.ipFamilyPolicy', ipFamilyPolicy, why))
}

/** What keeps a Service from getting its addresses. Nothing else is checked until these are mended. */
export function validateAddresses(spec: ServiceSpec): FieldError[] {
  if (!hasClusterIp(spec)) return []
  const found = validateGiven(spec)
  return found.length > 0 ? found : validateSingleStack(spec)
}

export function validateNoAddresses({ clusterIPs, ipFamilies, ipFamilyPolicy }: ServiceSpec): FieldError[] {
  return Object.entries({ clusterIPs, ipFamilies, ipFamilyPolicy })
    .filter(([, value]) => value?.length)
    .map(([field]) => forbidden(`spec.${field}`, 'may not be set for ExternalName services'))
}

export function validateAddressesKept(next: ServiceSpec, old: ServiceSpec): FieldError[] {
  if (!hasClusterIp(next) || !hasClusterIp(old)) return []
  const changed = (field: 'clusterIPs' | 'ipFamilies') =>
    each(next[field], `spec.${field}`, (value, path, i) =>
      collect(value !== (old[field]?.[i] ?? value) && invalid(path, next[field], 'may not change once set')),
    )
  return collect(changed('clusterIPs'), !isHeadless(next) && !isHeadless(old) && changed('ipFamilies'))
}

/** Leaves the choice to the target, but for `None` and for the families that the user asked for. */
export function dropHubAddresses({ spec = {} }: Service, original?: Service): void {
  if (!isHeadless(spec)) delete spec.clusterIP
  delete spec.clusterIPs
  for (const field of ['ipFamilies', 'ipFamilyPolicy'] as const) {
    // What the hub fills in has no field manager.
    const managers = original?.metadata.managedFields
    const chosenByUser = managers?.length
      ? managers.some(({ fieldsV1 }) => valueAt(fieldsV1, ['f:spec', `f:${field}`]))
      : !jsonEqual(spec[field], unaskedFor(spec)[field])
    if (!chosenByUser) delete spec[field]
  }
}

function unaskedFor(spec: ServiceSpec): ServiceSpec {
  return {
    ipFamilyPolicy: selectsNothing(spec) ? 'RequireDualStack' : 'SingleStack',
    ipFamilies: familiesOf({ ...spec, ipFamilies: [] }),
  }
}
