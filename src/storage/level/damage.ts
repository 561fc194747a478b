/**
 * LevelDB as we get it checks no table's checksums, and skips what it cannot read in a journal, which it then deletes.
 * So a folder is read through here before LevelDB may touch it.
 */
import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Cursor, Damage } from './encoding.js'
import { readJournal } from './journal.js'
import { checkTable } from './table.js'

interface Manifest {
  /** The number of the oldest journal that is not in the tables yet. */
  journal: number
  /** Sizes by number. */
  tables: Map<number, number>
}

const usualTableBytes = 8 << 20
const tags = { comparator: 1, journal: 2, compactedTo: 5, tableRemoved: 6, tableAdded: 7 }
const fileName = (number: number, ending: string) => `${String(number).padStart(6, '0')}.${ending}`

function readManifest(file: Buffer): Manifest {
  const manifest: Manifest = { journal: 0, tables: new Map() }
  const records = readJournal(file)
  if (records.length === 0) throw new Damage('holds no record')
  for (const record of records) {
    for (const edit = new Cursor(record); !edit.isDone;) {
      const tag = edit.varint()
      if (tag === tags.comparator) {
        edit.sized()
        continue
      }
      // Each other field starts with a number, which for a table is its level.
      const number = edit.varint()
      if (tag === tags.journal) manifest.journal = number
      else if (tag === tags.compactedTo) edit.sized()
      else if (tag === tags.tableRemoved) manifest.tables.delete(edit.varint())
      else if (tag === tags.tableAdded) {
        manifest.tables.set(edit.varint(), edit.varint())
        edit.sized()
        edit.sized()
      }
    }
  }
  return manifest
}

function readCurrent(file: Buffer): string {
  const name = /^(MANIFEST-\d+)\n$/.exec(file.toString())?.[1]
  if (!name) throw new Damage('names no manifest')
  return name
}

/** Reads into `room` where that is enough, since fresh memory for each table would cost as much as checking it. */
function readTable(path: string, size: number, room: Buffer): Buffer {
  const descriptor = openSync(path, 'r')
  try {
    const found = fstatSync(descriptor).size
    if (found !== size) throw new Damage(`has ${found} bytes instead of ${size}`)
    return size > room.length ? readFileSync(descriptor) : room.subarray(0, readSync(descriptor, room))
  } finally {
    closeSync(descriptor)
  }
}

/** What is wrong with the database in `dir`, which has `files`, if anything. Writes nothing. */
export async function findDamage(dir: string, files: readonly string[]): Promise<string | undefined> {
  let reading = ''
  const read = (name: string) => readFile(join(dir, (reading = name)))
  try {
    const { journal, tables } = readManifest(await read(readCurrent(await read('CURRENT'))))
    const later = files.filter((name) => /^\d+\.log$/.test(name) && parseInt(name) > journal)
    for (const name of journal > 0 ? [fileName(journal, 'log'), ...later] : later) readJournal(await read(name))
    const room = Buffer.allocUnsafe(usualTableBytes)
    for (const [number, size] of tables)
      checkTable(readTable(join(dir, (reading = fileName(number, 'ldb'))), size, room))
    return undefined
  } catch (error) {
    if (error instanceof Damage) return `its file ${reading} ${error.message}`
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return `its file ${reading} is missing`
    throw error
  }
}
