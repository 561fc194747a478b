import { SocketAddress } from 'node:net'
import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { collect, ipAddress, ipFamilyOf } from '../../validation/checks.js'

/** IP addresses and ranges, as the API's older fields accept them: with leading zeros, which earn a warning. */

interface Range {
  /** The whole address in binary digits: 32 or 128 of them. */
  bits: string
  prefix: number
}

const binary = (value: number, width: number) => value.toString(2).padStart(width, '0')

function bitsOf(address: string): string {
  if (!address.includes(':')) return address.replace(/(\d+)\.?/g, (_, part) => binary(Number(part), 8))
  const groupBits = (group: string) => (group.includes('.') ? bitsOf(group) : group && binary(parseInt(group, 16), 16))
  const [head = '', tail = ''] = address.split('::').map((half) => half.split(':').map(groupBits).join(''))
  return head.padEnd(128 - tail.length, '0') + tail
}

/** An IPv4 address in IPv6 clothing counts as IPv4. */
const unmapped = (bits: string) => bits.replace(/^0{80}1{16}/, '')

function format(bits: string): string {
  const numbers = (width: RegExp) => bits.match(width)?.map((digits) => parseInt(digits, 2)) ?? []
  if (bits.length === 32) return numbers(/.{8}/g).join('.')
  const groups = numbers(/.{16}/g).map((group) => group.toString(16))
  return new SocketAddress({ address: groups.join(':'), family: 'ipv6' }).address
}

/** The standard spelling, if the text is an address. */
export const canonicalAddress = (text: string): string | undefined => ipFamilyOf(text) && format(unmapped(bitsOf(text)))

export function parseRange(text: string): Range | undefined {
  const [, address = '', prefix] = /^([^/]+)\/(\d+)$/.exec(text) ?? []
  if (!ipFamilyOf(address)) return undefined
  const range = { bits: bitsOf(address), prefix: Number(prefix) }
  return range.prefix <= range.bits.length ? range : undefined
}

export const isStrictSubset = (inner: Range, outer: Range): boolean =>
  inner.bits.length === outer.bits.length &&
  inner.prefix > outer.prefix &&
  inner.bits.startsWith(outer.bits.slice(0, outer.prefix))

export const validateRange = (text: string, path: string): FieldError[] =>
  parseRange(text) ? [] : [invalid(path, text, 'must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)')]

const LOCAL_RANGES: [name: string, bits: RegExp][] = [
  ['loopback range (127.0.0.0/8, ::1/128)', /^(01111111.{24}|0{127}1)$/],
  ['link-local range (169.254.0.0/16, fe80::/10)', /^(1010100111111110.{16}|1111111010.{118})$/],
  ['link-local multicast range (224.0.0.0/24, ff02::/10)', /^(1110{21}.{8}|1{8}.{4}0010.{112})$/],
]

/** An address at which something can be reached from another machine. */
export function validateReachableAddress(address: string, path: string): FieldError[] {
  if (!ipFamilyOf(address)) return ipAddress(address, path)
  const bits = unmapped(bitsOf(address))
  if (!bits.includes('1')) return [invalid(path, address, `may not be unspecified (${address})`)]
  const local = LOCAL_RANGES.find(([, pattern]) => pattern.test(bits))
  return local ? [invalid(path, address, `may not be in the ${local[0]}`)] : []
}

const FUTURE = 'will be considered invalid in a future Kubernetes release'

/** An address or a range that is not spelled in the standard way. */
function spellingWarning(text: string, standard: string, what: 'address' | 'CIDR value'): string {
  if (standard.includes(':')) return `IPv6 ${what} "${text}" should be in RFC 5952 canonical format ("${standard}")`
  return `non-standard ${what === 'address' ? 'IP address' : what} "${text}" ${FUTURE}: use "${standard}"`
}

export function addressWarnings(address: string | undefined, path: string): string[] {
  const standard = canonicalAddress(address ?? '')
  return address && standard && standard !== address
    ? [`${path}: ${spellingWarning(address, standard, 'address')}`]
    : []
}

export function rangeWarnings(text: string, path: string): string[] {
  const range = parseRange(text)
  if (!range) return []
  const { bits, prefix } = range
  const address = format(bits)
  const network = `${format(bits.slice(0, prefix).padEnd(bits.length, '0'))}/${prefix}`
  const ambiguous = network !== `${address}/${prefix}`
  const misspelled = text !== `${address}/${prefix}` && !(ambiguous && address.includes(':'))
  return collect(
    ambiguous &&
      `${path}: CIDR value "${text}" is ambiguous in this context (should be "${network}" or "${address}/${bits.length}"?)`,
    misspelled && `${path}: ${spellingWarning(text, network, 'CIDR value')}`,
  )
}
