import { BlockList } from 'node:net'
import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { collect, ipAddress, ipFamilyOf } from '../../validation/checks.js'

/** IP addresses and ranges, as the API's older fields accept them: with leading zeros, which earn a warning. */

export interface Range {
  address: string
  family: 'ipv4' | 'ipv6'
  prefix: number
}

const withoutLeadingZeros = (address: string) =>
  address.includes(':') ? address : address.split('.').map(Number).join('.')

export function parseRange(text: string): Range | undefined {
  const [, address = '', bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? []
  const family = ipFamilyOf(address)
  if (!family || Number(bits) > (family === 'IPv4' ? 32 : 128)) return undefined
  return { address: withoutLeadingZeros(address), family: family === 'IPv4' ? 'ipv4' : 'ipv6', prefix: Number(bits) }
}

export function rangeContains(range: Range, address: string): boolean {
  const list = new BlockList()
  list.addSubnet(range.address, range.prefix, range.family)
  return list.check(withoutLeadingZeros(address), address.includes(':') ? 'ipv6' : 'ipv4')
}

export const validateRange = (text: string, path: string): FieldError[] =>
  parseRange(text) ? [] : [invalid(path, text, 'must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)')]

const LOCAL_RANGES = {
  loopback: ['127.0.0.0/8', '::1/128'],
  'link-local': ['169.254.0.0/16', 'fe80::/10'],
  'link-local multicast': ['224.0.0.0/24', 'ff02::/10'],
}
const LINK_LOCAL_MULTICAST_V6 = /^ff.2:/i

function isIn(address: string, ranges: string[]): boolean {
  return ranges.map(parseRange).some((range) => range && rangeContains(range, address))
}

/** An address at which something can be reached from another machine. */
export function validateReachableAddress(address: string, path: string): FieldError[] {
  if (!ipFamilyOf(address)) return ipAddress(address, path)
  if (isIn(address, ['0.0.0.0/32', '::/128'])) return [invalid(path, address, `may not be unspecified (${address})`)]
  // Of the IPv6 multicast range, only the addresses of link-local scope are meant.
  if (/^ff..:/i.test(address) && !LINK_LOCAL_MULTICAST_V6.test(address)) return []
  return Object.entries(LOCAL_RANGES)
    .filter(([, ranges]) => isIn(address, ranges))
    .map(([name, ranges]) => invalid(path, address, `may not be in the ${name} range (${ranges.join(', ')})`))
}

export function addressWarnings(address: string | undefined, path: string): string[] {
  if (!address || !ipFamilyOf(address)) return []
  const standard = withoutLeadingZeros(address)
  return collect(
    standard !== address &&
      `${path}: non-standard IP address "${address}" will be considered invalid in a future Kubernetes release: use "${standard}"`,
  )
}

function networkAddress({ address, prefix }: Range): string {
  const masked = (part: string, i: number) => Number(part) & (0xff00 >> Math.min(Math.max(prefix - 8 * i, 0), 8))
  return address.split('.').map(masked).join('.')
}

export function rangeWarnings(text: string, path: string): string[] {
  const range = parseRange(text)
  if (range?.family !== 'ipv4') return []
  const network = `${networkAddress(range)}/${range.prefix}`
  const standard = `${range.address}/${range.prefix}`
  return collect(
    network !== standard &&
      `${path}: CIDR value "${text}" is ambiguous in this context (should be "${network}" or "${range.address}/32"?)`,
    standard !== text &&
      `${path}: non-standard CIDR value "${text}" will be considered invalid in a future Kubernetes release: use "${network}"`,
  )
}
