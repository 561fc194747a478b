import type { Change, Entry } from './store.js'

/** Roughly what the objects around a key and a value take, so that tiny entries count too. */
const overheadBytes = 200

export function entryBytes(entry: Entry | undefined): number {
  return entry ? overheadBytes + entry.key.length + entry.value.length : 0
}

export function changeBytes(change: Change): number {
  return entryBytes(change.current) + entryBytes(change.previous)
}
