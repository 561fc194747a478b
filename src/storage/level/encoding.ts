/** The checksum, numbers and compression of LevelDB's files. */

/** A file is not as LevelDB wrote it. */
export class Damage extends Error {}

const crcTable = new Int32Array(4 * 256)
for (let byte = 0; byte < 256; byte++) {
  let crc = byte
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0)
  crcTable[byte] = crc
}
for (let at = 256; at < crcTable.length; at++) {
  const shorter = crcTable[at - 256]!
  crcTable[at] = (shorter >>> 8) ^ crcTable[shorter & 0xff]!
}

/** CRC-32C, four bytes at a time. `before` is that of the bytes that came before. */
export function crc32c(bytes: Buffer, before = 0): number {
  let crc = ~before
  let at = 0
  for (; at + 4 <= bytes.length; at += 4) {
    crc ^= bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)
    const low = crcTable[768 + (crc & 0xff)]! ^ crcTable[512 + ((crc >>> 8) & 0xff)]!
    crc = low ^ crcTable[256 + ((crc >>> 16) & 0xff)]! ^ crcTable[crc >>> 24]!
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ crcTable[(crc ^ bytes[at]!) & 0xff]!
  return ~crc >>> 0
}

/** LevelDB stores a checksum rotated and offset. */
export function storedCrc(bytes: Buffer, at: number): number {
  const rotated = (bytes.readUInt32LE(at) - 0xa282ead8) >>> 0
  return ((rotated >>> 17) | (rotated << 15)) >>> 0
}

export class Cursor {
  #at = 0

  constructor(private readonly bytes: Buffer) {}

  get isDone(): boolean {
    return this.#at >= this.bytes.length
  }

  take(length: number): Buffer {
    if (!(this.#at + length <= this.bytes.length)) throw new Damage('has a record that ends too soon')
    return this.bytes.subarray(this.#at, (this.#at += length))
  }

  fixed(length: number): number {
    return this.take(length).readUIntLE(0, length)
  }

  varint(): number {
    for (let number = 0, scale = 1; ; scale *= 128) {
      const byte = this.fixed(1)
      number += (byte & 0x7f) * scale
      if (byte < 0x80) return number
    }
  }

  sized(): Buffer {
    return this.take(this.varint())
  }
}

/** Undoes Snappy, for a block whose checksum has been found good. */
export function uncompress(block: Buffer): Buffer {
  const input = new Cursor(block)
  const output = Buffer.alloc(input.varint())
  for (let at = 0; !input.isDone;) {
    const tag = input.fixed(1)
    const [kind, size] = [tag & 3, tag >> 2]
    if (kind === 0) {
      at += input.take((size < 60 ? size : input.fixed(size - 59)) + 1).copy(output, at)
      continue
    }
    const end = at + (kind === 1 ? (size & 7) + 4 : size + 1)
    const distance = kind === 1 ? ((size >> 3) << 8) | input.fixed(1) : input.fixed(kind === 2 ? 2 : 4)
    for (; at < end; at++) output[at] = output[at - distance]!
  }
  return output
}
