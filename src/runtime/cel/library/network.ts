import { isIP } from 'node:net'
import { fail } from '../errors.js'
import { Boxed } from '../values.js'
import type { Library } from './library.js'

/** An address is held as its 4 or 16 bytes, and a range as those followed by the length of its prefix. */
type Bytes = Boxed<Uint8Array>

const canonicalIPv6 = (text: string) => new URL(`http://[${text}]`).hostname.slice(1, -1)

function parseAddress(text: string): Uint8Array | undefined {
  const family = text.includes('%') ? 0 : isIP(text)
  if (family !== 6) return family === 4 ? Uint8Array.from(text.split('.'), Number) : undefined
  const [head = '', tail = ''] = canonicalIPv6(text)
    .split('::')
    .map((half) => half.replace(/(\w+):?/g, (_, group: string) => group.padStart(4, '0')))
  const hex = head.padEnd(32 - tail.length, '0') + tail
  const isMappedIPv4 = /^0{20}ffff/.test(hex)
  return isMappedIPv4 ? undefined : Buffer.from(hex, 'hex')
}

function parseRange(text: string): Uint8Array | undefined {
  const [, start = '', bits] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? []
  const address = parseAddress(start)
  return address && Number(bits) <= address.length * 8 ? Uint8Array.of(...address, Number(bits)) : undefined
}

const ip = (text: string): Bytes =>
  new Boxed(
    'ip',
    parseAddress(text) ?? fail(`IP Address ${JSON.stringify(text)} parse error during conversion from string`),
  )
const cidr = (text: string): Bytes =>
  new Boxed(
    'cidr',
    parseRange(text) ?? fail(`network address ${JSON.stringify(text)} parse error during conversion from string`),
  )

function addressText(address: Uint8Array): string {
  return address.length === 4
    ? address.join('.')
    : canonicalIPv6(
        Buffer.from(address)
          .toString('hex')
          .replace(/.{4}(?!$)/g, '$&:'),
      )
}

const startOf = ({ value }: Bytes) => value.subarray(0, -1)
const prefixOf = ({ value }: Bytes) => value.at(-1) ?? 0
const masked = (address: Uint8Array, bits: number) =>
  Uint8Array.from(address, (byte, i) => byte & (0xff00 >> Math.min(Math.max(bits - i * 8, 0), 8)))

function contains(range: Bytes, address: Uint8Array): boolean {
  return Buffer.compare(masked(startOf(range), prefixOf(range)), masked(address, prefixOf(range))) === 0
}

const containsRange = (range: Bytes, other: Bytes) =>
  prefixOf(range) <= prefixOf(other) && contains(range, startOf(other))

const UNSPECIFIED = ['0.0.0.0/32', '::/128']
const LOOPBACK = ['127.0.0.0/8', '::1/128']
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10']
const LINK_LOCAL_MULTICAST = ['224.0.0.0/24', ...[...'0123456789abcdef'].map((flags) => `ff${flags}2::/16`)]
const NOT_GLOBAL = [...UNSPECIFIED, ...LOOPBACK, ...LINK_LOCAL, '224.0.0.0/4', 'ff00::/8', '255.255.255.255/32']

function within(texts: string[]): (address: Bytes) => boolean {
  const ranges = texts.map(cidr)
  return ({ value }) => ranges.some((range) => contains(range, value))
}

const isSpecial = within(NOT_GLOBAL)

export const network: Library = {
  'ip(string): ip': ip,
  'isIP(string): bool': (text: string) => parseAddress(text) !== undefined,
  'ip.isCanonical(string): bool': (text: string) => addressText(ip(text).value) === text,
  'string(ip): string': ({ value }: Bytes) => addressText(value),
  '.family(ip): int': ({ value }: Bytes) => (value.length === 4 ? 4n : 6n),
  '.isUnspecified(ip): bool': within(UNSPECIFIED),
  '.isLoopback(ip): bool': within(LOOPBACK),
  '.isLinkLocalUnicast(ip): bool': within(LINK_LOCAL),
  '.isLinkLocalMulticast(ip): bool': within(LINK_LOCAL_MULTICAST),
  '.isGlobalUnicast(ip): bool': (address: Bytes) => !isSpecial(address),
  'cidr(string): cidr': cidr,
  'isCIDR(string): bool': (text: string) => parseRange(text) !== undefined,
  'string(cidr): string': (range: Bytes) => `${addressText(startOf(range))}/${prefixOf(range)}`,
  '.ip(cidr): ip': (range: Bytes) => new Boxed('ip', startOf(range)),
  '.prefixLength(cidr): int': (range: Bytes) => BigInt(prefixOf(range)),
  '.masked(cidr): cidr': (range: Bytes) =>
    new Boxed('cidr', Uint8Array.of(...masked(startOf(range), prefixOf(range)), prefixOf(range))),
  '.containsIP(cidr, ip): bool': (range: Bytes, { value }: Bytes) => contains(range, value),
  '.containsIP(cidr, string): bool': (range: Bytes, text: string) => contains(range, ip(text).value),
  '.containsCIDR(cidr, cidr): bool': containsRange,
  '.containsCIDR(cidr, string): bool': (range: Bytes, text: string) => containsRange(range, cidr(text)),
}
