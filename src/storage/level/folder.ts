import { mkdir, mkdtemp, readdir, readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Level } from 'level'
import { findDamage } from './damage.js'
import { type Database, decodeNumber, encodeNumber, formatVersion, markers } from './layout.js'

export interface Folder {
  db: Database
  newest: number
  oldest: number
  isNew: boolean
  close(): Promise<void>
}

/** The folder cannot serve as a store. The message is one line, fit to show as it is. */
export class UnusableStore extends Error {
  readonly code = 'UNUSABLE_STORE'
}

/** LevelDB maps each open table, of 2 to 4 MiB, into memory, where all that has been read of it stays. */
const maxOpenFiles = 74

// LevelDB refuses a second open in one process, but gives up the first one's file lock in doing so.
const openPaths = new Set<string>()

const inUse = (dir: string) => new UnusableStore(`the store in ${dir} is in use by another hub`)
const damaged = (dir: string, detail: string) =>
  new UnusableStore(`the store in ${dir} is damaged: ${detail}; restore a backup into an empty folder`)

/** Repeats the format's marker where it can be read without opening the database, which rewrites files. */
const FORMAT_FILE = 'FORMAT'

/** Opens the store in `dir`, or makes one there, and holds its lock until `close`. */
export async function openFolder(dir: string): Promise<Folder> {
  let path: string | undefined
  let db: Database | undefined
  const close = async () => {
    try {
      await db?.close()
    } finally {
      if (path) openPaths.delete(path)
    }
  }
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 })
    const real = await realpath(dir)
    if (openPaths.has(real)) throw inUse(dir)
    openPaths.add((path = real))
    const { isNew, format } = await inspect(path, dir)
    db = new Level(path, { valueEncoding: 'buffer', createIfMissing: isNew, maxOpenFiles })
    await db.open()
    await markIfEmpty(db)
    const revisions = readMarkers(db, dir)
    if (format !== formatVersion) await writeFile(join(path, FORMAT_FILE), `${formatVersion}\n`)
    return { db, close, isNew, ...revisions }
  } catch (error) {
    await close()
    throw explain(dir, error as Error)
  }
}

/** LevelDB otherwise keeps replaced and deleted values in its files until it happens to merge them. */
export function rewriteFiles(db: Database): Promise<void> {
  // Under Node, `level` is classic-level, which has this method beyond those of its type.
  return (db as Database & { compactRange(from: string, to: string): Promise<void> }).compactRange('a', 'z')
}

/** LevelDB renames a folder's LOG before it tries the lock, so it is made to try from another folder. */
async function isLocked(path: string): Promise<boolean> {
  let other: string | undefined
  try {
    other = await mkdtemp(join(tmpdir(), 'cellplane-'))
    await symlink(join(path, 'LOCK'), join(other, 'LOCK'))
    // This fails in any case, as there is no database.
    await new Level(other, { createIfMissing: false }).open()
    return false
  } catch (error) {
    return ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'LEVEL_LOCKED'
  } finally {
    if (other) await rm(other, { recursive: true, force: true })
  }
}

/** Refuses what cannot be opened, and leaves every file as it is. */
async function inspect(path: string, dir: string): Promise<{ isNew: boolean; format?: number }> {
  const files = await readdir(path)
  const format = files.includes(FORMAT_FILE) ? decodeNumber(await readFile(join(path, FORMAT_FILE))) : undefined
  if (format !== undefined) refuseNewer(format, dir)
  const isNew = !files.some((file) => file === FORMAT_FILE || /^\d+\.(log|ldb)$/.test(file))
  if (isNew) return { isNew }
  const refuseLocked = async () => {
    if (files.includes('LOCK') && (await isLocked(path))) throw inUse(dir)
  }
  await refuseLocked()
  const damage = await findDamage(path, files)
  if (!damage) return { isNew, format }
  // A hub that has started meanwhile moves files about.
  await refuseLocked()
  throw damaged(dir, damage)
}

function refuseNewer(format: number, dir: string): void {
  if (!(format > formatVersion)) return
  throw new UnusableStore(
    `the store in ${dir} has format ${format}, but this cellplane reads up to ${formatVersion}: use a newer one`,
  )
}

async function markIfEmpty(db: Database): Promise<void> {
  if ((await db.keys({ limit: 1 }).all()).length > 0) return
  await db
    .batch()
    .put(markers.format, encodeNumber(formatVersion))
    .put(markers.newest, encodeNumber(1))
    .put(markers.oldest, encodeNumber(1))
    .write({ sync: true })
}

function readMarkers(db: Database, dir: string): { newest: number; oldest: number } {
  const read = (marker: string) => {
    const number = decodeNumber(db.getSync(marker))
    if (!Number.isSafeInteger(number)) throw damaged(dir, `it has no valid ${marker} record`)
    return number
  }
  refuseNewer(read(markers.format), dir)
  return { newest: read(markers.newest), oldest: read(markers.oldest) }
}

function explain(dir: string, error: Error): UnusableStore {
  if (error instanceof UnusableStore) return error
  const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException
  if (code === 'LEVEL_LOCKED') return inUse(dir)
  if (code === 'LEVEL_CORRUPTION') return damaged(dir, message)
  return new UnusableStore(`the store in ${dir} cannot be opened: ${message}`)
}
