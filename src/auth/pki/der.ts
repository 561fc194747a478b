/** As much of ASN.1's DER as a certificate needs. */

export function element(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts)
  const length: number[] = []
  for (let rest = content.length; rest > 0; rest >>>= 8) length.unshift(rest & 0xff)
  const head = content.length < 0x80 ? [tag, content.length] : [tag, 0x80 | length.length, ...length]
  return Buffer.concat([Buffer.from(head), content])
}

export const TRUE = element(0x01, Buffer.of(0xff))
/** Big-endian and positive: the first byte is below 0x80, and 0 only if alone. */
export const integer = (...bytes: number[]) => element(0x02, Buffer.from(bytes))
export const bits = (bytes: Buffer, unused = 0) => element(0x03, Buffer.of(unused), bytes)
export const octets = (bytes: Buffer) => element(0x04, bytes)
export const NULL = element(0x05)
export const utf8 = (text: string) => element(0x0c, Buffer.from(text))
export const sequence = (...members: Buffer[]) => element(0x30, ...members)
export const set = (member: Buffer) => element(0x31, member)

export function oid(dotted: string): Buffer {
  const [first = 0, second = 0, ...rest] = dotted.split('.').map(Number)
  const base128 = (arc: number, more = 0): number[] => [
    ...(arc > 127 ? base128(arc >>> 7, 128) : []),
    (arc & 127) | more,
  ]
  return element(0x06, Buffer.from([first * 40 + second, ...rest].flatMap((arc) => base128(arc))))
}

/** RFC 5280 wants two digits for years up to 2049, and four after. */
export function time(epochMs: number): Buffer {
  const text = new Date(epochMs).toISOString().replace(/[-:T]|\.\d+/g, '')
  return text < '2050' ? element(0x17, Buffer.from(text.slice(2))) : element(0x18, Buffer.from(text))
}

/** Of the element at the start of `bytes`. */
function extentOf(bytes: Buffer): [start: number, end: number] {
  const length = bytes.readUInt8(1)
  if (length < 0x80) return [2, 2 + length]
  const start = 2 + (length & 0x7f)
  return [start, start + bytes.readUIntBE(2, length & 0x7f)]
}

export const contentOf = (whole: Buffer): Buffer => whole.subarray(...extentOf(whole))

/** The elements that this one holds. It must be sound, such as one that OpenSSL has read. */
export function membersOf(whole: Buffer | undefined): Buffer[] {
  const members: Buffer[] = []
  for (let rest = whole && contentOf(whole); rest?.length;) {
    const [, end] = extentOf(rest)
    members.push(rest.subarray(0, end))
    rest = rest.subarray(end)
  }
  return members
}
