/*
 * What lies where in LevelDB. A value is stored once: under its key while it is the newest, then under its revision
 * for as long as history reaches it. The log holds no values, so scanning it is cheap.
 *
 *   e/<key>        revision, value
 *   l/<revision>   whether the key was deleted, the revision replaced (0: none), key
 *   v/<revision>   a value that has been replaced or deleted
 *   m/<name>       a decimal number
 */
import type { Level } from 'level'
import type { Change, Entry } from '../store.js'

export type Database = Level<string, Buffer>
export type Batch = ReturnType<Database['batch']>

export interface LogRecord {
  key: string
  revision: number
  deleted: boolean
  replaced: number
}

export const formatVersion = 1
export const markers = { format: 'm/format', newest: 'm/newest', oldest: 'm/oldest' }

const revisionBytes = 6
const sectionLength = 'e/'.length
const sortable = (revision: number) => revision.toString(16).padStart(revisionBytes * 2, '0')

export const entryKey = (key: string) => `e/${key}`
export const logKey = (revision: number) => `l/${sortable(revision)}`
export const replacedKey = (revision: number) => `v/${sortable(revision)}`
export const withoutSection = (storedKey: string) => storedKey.slice(sectionLength)

export const encodeNumber = (number: number) => Buffer.from(String(number))
export const decodeNumber = (stored: Buffer | undefined) => Number(stored?.toString())

export function decodeEntry(key: string, stored: Buffer): Entry {
  return { key, value: stored.subarray(revisionBytes), revision: stored.readUIntBE(0, revisionBytes) }
}

export function decodeLogRecord([storedKey, stored]: [string, Buffer]): LogRecord {
  return {
    key: stored.toString('utf8', 1 + revisionBytes),
    revision: parseInt(withoutSection(storedKey), 16),
    deleted: stored[0] === 1,
    replaced: stored.readUIntBE(1, revisionBytes),
  }
}

export function addChange(batch: Batch, change: Change): void {
  const { key, revision, current, previous } = change
  if (current) batch.put(entryKey(key), encodeEntry(current))
  else batch.del(entryKey(key))
  if (previous) batch.put(replacedKey(previous.revision), previous.value)
  batch.put(logKey(revision), encodeLogRecord(change))
}

export function forgetChange(batch: Batch, { revision, replaced }: LogRecord): void {
  batch.del(logKey(revision))
  if (replaced > 0) batch.del(replacedKey(replaced))
}

function encodeEntry({ value, revision }: Entry): Buffer {
  const stored = Buffer.allocUnsafe(revisionBytes + value.length)
  value.copy(stored, stored.writeUIntBE(revision, 0, revisionBytes))
  return stored
}

function encodeLogRecord({ key, current, previous }: Change): Buffer {
  const stored = Buffer.allocUnsafe(1 + revisionBytes + Buffer.byteLength(key))
  stored[0] = current ? 0 : 1
  stored.write(key, stored.writeUIntBE(previous?.revision ?? 0, 1, revisionBytes))
  return stored
}
