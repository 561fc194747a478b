import { mkdir, readdir, realpath } from 'node:fs/promises'
import { Level } from 'level'
import { type Database, decodeNumber, encodeNumber, formatVersion, markers } from './layout.js'

export interface Folder {
  db: Database
  newest: number
  oldest: number
  close(): Promise<void>
}

/** The folder cannot serve as a store. The message is one line, fit to show as it is. */
export class UnusableStore extends Error {
  readonly code = 'UNUSABLE_STORE'
}

// LevelDB refuses a second open in one process, but gives up the first one's file lock in doing so.
const openPaths = new Set<string>()

const inUse = (dir: string) => new UnusableStore(`the store in ${dir} is in use by another hub`)
const damaged = (dir: string, detail: string) => new UnusableStore(`the store in ${dir} is damaged: ${detail}`)

/** Opens the store in `dir`, or makes one there, and holds its lock until `close`. */
export async function openFolder(dir: string): Promise<Folder> {
  const { path, isNew } = await inspect(dir)
  if (openPaths.has(path)) throw inUse(dir)
  openPaths.add(path)
  const db: Database = new Level(path, { valueEncoding: 'buffer', createIfMissing: isNew })
  const close = () => db.close().finally(() => openPaths.delete(path))
  try {
    await db.open()
    await markIfEmpty(db)
    return { db, close, ...readMarkers(db, dir) }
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

async function inspect(dir: string): Promise<{ path: string; isNew: boolean }> {
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 })
    const files = await readdir(dir)
    const isNew = !files.some((file) => /^\d+\.(log|ldb)$/.test(file))
    // Left to itself LevelDB would start afresh, and delete the data files as strays.
    if (!isNew && !files.includes('CURRENT')) throw damaged(dir, 'its CURRENT file is missing')
    return { path: await realpath(dir), isNew }
  } catch (error) {
    throw explain(dir, error as Error)
  }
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
  const format = read(markers.format)
  if (format > formatVersion) {
    throw new UnusableStore(
      `the store in ${dir} has format ${format}, but this cellplane reads up to ${formatVersion}: use a newer one`,
    )
  }
  return { newest: read(markers.newest), oldest: read(markers.oldest) }
}

function explain(dir: string, error: Error): UnusableStore {
  if (error instanceof UnusableStore) return error
  const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException
  if (code === 'LEVEL_LOCKED') return inUse(dir)
  if (code === 'LEVEL_CORRUPTION') return damaged(dir, message)
  return new UnusableStore(`the store in ${dir} cannot be opened: ${message}`)
}
