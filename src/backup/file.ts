/** Backups on disk. */
import { randomBytes } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pipeline } from 'node:stream'
import { pipeline as piped } from 'node:stream/promises'
import { createGunzip, createGzip } from 'node:zlib'
import { messageOf } from '../runtime/errors.js'
import { getOwn } from '../runtime/json.js'
import { BackupReader, BadBackup, damaged, type Heading, type SavedEntry } from './format.js'

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b])

const PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'this user has no permission',
  ENOSPC: 'the disk is full',
}

function explain(error: unknown, doing: string, path: string): unknown {
  const { code = '', syscall } = error as NodeJS.ErrnoException
  if (code.startsWith('Z_')) {
    error = damaged(code === 'Z_BUF_ERROR' ? 'it ends too soon' : `it cannot be unpacked (${messageOf(error)})`)
  }
  if (error instanceof BadBackup) return new Error(`${path} ${error.message}`)
  return syscall ? new Error(`cannot ${doing} ${path}: ${getOwn(PROBLEMS, code) ?? messageOf(error)}`) : error
}

/** A backup that has been unpacked, as browsers and archivers do unasked, is as good. */
async function contentOf(path: string) {
  if (!(await stat(path)).isFile()) throw new BadBackup('is not a regular file')
  const file = await open(path)
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close())
  const raw = createReadStream(path)
  return buffer.equals(GZIP_MAGIC) ? pipeline(raw, createGunzip({ chunkSize: 1 << 18 }), () => {}) : raw
}

/** Hands each entry to `use`, and only afterwards knows whether the file is whole. Throws if it is not. */
export async function readBackup(
  path: string,
  use: (entry: SavedEntry, heading: Heading) => void | Promise<void>,
): Promise<Heading & { checksum: string }> {
  let content
  try {
    content = await contentOf(path)
    const reader = new BackupReader(content[Symbol.asyncIterator]() as AsyncIterator<Buffer>)
    const heading = await reader.heading()
    for (const entries = reader.entries(heading); ;) {
      const next = await entries.next()
      if (next.done) return { ...heading, checksum: next.value }
      await use(next.value, heading)
    }
  } catch (error) {
    throw explain(error, 'read', path)
  } finally {
    content?.destroy()
  }
}

/** A link is followed, and nothing but an earlier backup is ever replaced. */
async function placeFor(path: string): Promise<string> {
  const stats = await stat(path).catch(() => undefined)
  if (!stats) return path
  const content = await contentOf(path)
  try {
    if (stats.size > 0) await new BackupReader(content[Symbol.asyncIterator]() as AsyncIterator<Buffer>).heading()
  } catch {
    throw new BadBackup('exists and is no backup that this cellplane can read; remove it, or choose another name')
  } finally {
    content.destroy()
  }
  return realpath(path)
}

async function syncFolder(path: string): Promise<void> {
  // Some systems cannot, and the file is whole either way.
  const folder = await open(path).catch(() => undefined)
  await folder?.sync().catch(() => {})
  await folder?.close()
}

/** The file appears, with mode 0600, only once it is on disk and has been read back. */
export async function writeBackup(path: string, chunks: AsyncIterable<Buffer>) {
  try {
    const place = await placeFor(path)
    const draft = `${place}.${randomBytes(4).toString('hex')}.partial`
    const file = await open(draft, 'wx', 0o600)
    try {
      await piped(chunks, createGzip({ chunkSize: 1 << 18 }), (packed) => writeFile(file, packed))
      await file.sync()
      const written = { ...(await readBackup(draft, () => {})), bytes: (await file.stat()).size }
      await file.close()
      await rename(draft, place)
      await syncFolder(dirname(place))
      return written
    } finally {
      await file.close()
      await rm(draft, { force: true })
    }
  } catch (error) {
    throw explain(error, 'write', path)
  }
}
