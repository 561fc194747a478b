/** The checksum, numbers and compression of LevelDB's files. */

/** A file is not as LevelDB wrote it. */
export class Damage extends Error {}

const crcTable = new Int32Array(8 * 256)
for (let byte = 0; byte < 256; byte++) {
  let crc = byte
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0)
  crcTable[byte] = crc
}
for (let at = 256; at < crcTable.length; at++) {
  const shorter = crcTable[at - 256]!
  crcTable[at] = (shorter >>> 8) ^ crcTable[shorter & 0xff]!
}

/** What four bytes add to the checksum if `table` / 256 more follow them. */
const fold = (word: number, table: number) =>
  crcTable[table + 768 + (word & 0xff)]! ^
  crcTable[table + 512 + ((word >>> 8) & 0xff)]! ^
  crcTable[table + 256 + ((word >>> 16) & 0xff)]! ^
  crcTable[table + (word >>> 24)]!

/** CRC-32C, eight bytes at a time. `before` is that of the bytes that came before. */
export function crc32c(bytes: Buffer, before = 0): number {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let crc = ~before
  let at = 0
  for (const last = bytes.length - 8; at <= last; at += 8) {
    crc = fold(crc ^ words.getInt32(at, true), 1024) ^ fold(words.getInt32(at + 4, true), 0)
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

  /** Gives where it was. */
  skip(length: number): number {
    if (!(this.#at + length <= this.bytes.length)) throw new Damage('has a record that ends too soon')
    return (this.#at += length) - length
  }

  take(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.#at)
  }

  fixed(length: number): number {
    return this.bytes.readUIntLE(this.skip(length), length)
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
      const length = (size < 60 ? size : input.fixed(size - 59)) + 1
      for (let from = input.skip(length), end = at + length; at < end;) output[at++] = block[from++]!
      continue
    }
    const end = at + (kind === 1 ? (size & 7) + 4 : size + 1)
    const distance = kind === 1 ? ((size >> 3) << 8) | input.fixed(1) : input.fixed(kind === 2 ? 2 : 4)
    for (; at < end; at++) output[at] = output[at - distance]!
  }
  return output
}
