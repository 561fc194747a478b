import { crc32c, Cursor, Damage, storedCrc, uncompress } from './encoding.js'

const footerBytes = 48
const magic = Buffer.from('57fb808b247547db', 'hex')
/** Whether the block is compressed, and a checksum. */
const trailerBytes = 5

/** Gives a function that uncompresses it, which only the blocks that name others need. */
function checkBlock(file: Buffer, handle: Cursor): () => Buffer {
  const start = handle.varint()
  const end = start + handle.varint()
  if (!(end + trailerBytes <= file.length) || crc32c(file.subarray(start, end + 1)) !== storedCrc(file, end + 1)) {
    throw new Damage(`has a corrupt block at byte ${start}`)
  }
  return () => (file[end] ? uncompress(file.subarray(start, end)) : file.subarray(start, end))
}

function* valuesOf(block: Buffer): Generator<Buffer> {
  const restarts = block.readUInt32LE(block.length - 4)
  for (const rows = new Cursor(block.subarray(0, -4 * (restarts + 1))); !rows.isDone;) {
    const [, keyBytes, valueBytes] = [rows.varint(), rows.varint(), rows.varint()]
    rows.skip(keyBytes)
    yield rows.take(valueBytes)
  }
}

/** Throws Damage unless every block of a LevelDB table has its checksum. */
export function checkTable(file: Buffer): void {
  if (!file.subarray(-magic.length).equals(magic)) throw new Damage('has a corrupt footer')
  const footer = new Cursor(file.subarray(-footerBytes))
  // The first index names the filter, and the second the data.
  for (const index of [checkBlock(file, footer), checkBlock(file, footer)]) {
    for (const handle of valuesOf(index())) checkBlock(file, new Cursor(handle))
  }
}
