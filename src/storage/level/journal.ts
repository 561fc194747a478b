/** Reads LevelDB's log format, which its journals and its manifest share. */
import { crc32c, Damage, storedCrc } from './encoding.js'

const blockBytes = 32_768
/** A checksum, a length and a type. */
const headerBytes = 7
const sectorBytes = 512
const [whole, first, middle, last] = [1, 2, 3, 4]

/** Whether the checksum fits fewer bytes than the length says, so that it is the length that is wrong. */
function endsSooner(file: Buffer, start: number): boolean {
  const wanted = storedCrc(file, start)
  for (let at = start + headerBytes - 1, crc = 0; at < file.length; at++) {
    crc = crc32c(file.subarray(at, at + 1), crc)
    if (crc === wanted) return true
  }
  return false
}

function isSound(file: Buffer, start: number): boolean {
  const end = start + headerBytes + file.readUInt16LE(start + 4)
  return end <= file.length && crc32c(file.subarray(start + headerBytes - 1, end)) === storedCrc(file, start)
}

/** A write that was cut off ends with the file, or in sectors that were never filled. Nobody was told that it is done. */
function isCutOff(file: Buffer, start: number, end: number): boolean {
  const written = file.findLastIndex((byte) => byte !== 0) + 1
  if (written <= start) return true
  if (end > file.length) {
    for (let at = start + headerBytes; at + headerBytes <= file.length; at++) if (isSound(file, at)) return false
    return (start % blockBytes) + end - start <= blockBytes && !endsSooner(file, start)
  }
  return Math.ceil(written / sectorBytes) * sectorBytes < end
}

/** Every complete record. Throws Damage where LevelDB would skip the rest of a block and go on. */
export function readJournal(file: Buffer): Buffer[] {
  const records: Buffer[] = []
  let parts: Buffer[] = []
  for (let start = 0; start + headerBytes <= file.length;) {
    const end = start + headerBytes + file.readUInt16LE(start + 4)
    const type = file[start + headerBytes - 1]
    const expected = parts.length > 0 ? [middle, last] : [whole, first]
    const isWhole = isSound(file, start)
    if (!isWhole && isCutOff(file, start, end)) break
    if (!isWhole || !expected.includes(type!)) throw new Damage(`has a corrupt record at byte ${start}`)
    parts.push(file.subarray(start + headerBytes, end))
    if (type === whole || type === last) {
      records.push(Buffer.concat(parts))
      parts = []
    }
    const left = blockBytes - (end % blockBytes)
    start = left < headerBytes ? end + left : end
  }
  return records
}
