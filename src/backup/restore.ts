import type { Logger } from '../runtime/log.js'
import { UNFINISHED } from '../runtime/restored.js'
import { clockRevision } from '../storage/clock-revision.js'
import { NEEDS_KEY } from '../storage/encryption/index.js'
import { readKeyFile } from '../storage/encryption/key-file.js'
import { sealerOf } from '../storage/encryption/keyring.js'
import { GuardFailed, StaleRevision, type Guard, type Store } from '../storage/store.js'
import { readBackup } from './file.js'
import type { Heading, SavedEntry } from './format.js'
import { held, isDirectInstance, isTarget } from './hold.js'
import type { Progress } from './take.js'

export interface CheckedBackup extends Heading {
  path: string
  checksum: string
  isEncrypted: boolean
  targets: number
  directInstances: number
}

const BATCH = { entries: 256, bytes: 4 << 20 }
/** Stands in for the clock when that is behind the backup. */
const REVISION_MARGIN = 1e9

/** Reads the whole file. Throws unless it is sound and all that is encrypted in it can be decrypted. */
export async function checkBackup(path: string, keyFile: string | undefined, log: Logger): Promise<CheckedBackup> {
  const keyring = keyFile === undefined ? undefined : await readKeyFile(keyFile, log)
  const needed = new Set<string>()
  let [targets, directInstances] = [0, 0]
  let undecryptable: Error | undefined
  const heading = await readBackup(path, (entry) => {
    if (isTarget(entry)) targets++
    if (isDirectInstance(entry)) directInstances++
    const id = sealerOf(entry.value)
    if (id === undefined) return
    needed.add(id)
    try {
      if (keyring?.has(id)) keyring.open(entry.key, entry.value)
    } catch (error) {
      undecryptable ??= error as Error
    }
  })
  const missing = [...needed].find((id) => !keyring?.has(id))
  if (missing && !keyring) throw new Error(`${path} is encrypted; name its key file with --encryption-key-file`)
  if (missing) throw new Error(`the key file lacks the key ${missing}, which ${path} is encrypted with`)
  if (undecryptable) throw undecryptable
  return { ...heading, path, isEncrypted: needed.size > 0, targets, directInstances }
}

/** Removes what a restore that was cut short has left, and its mark last. */
async function clearUnfinished(store: Store): Promise<void> {
  const found = await store.get(NEEDS_KEY)
  if (found?.value.toString() !== UNFINISHED) return
  // Writing the mark anew stops the other restore, should it still be running.
  const { key, revision } = await store.put(NEEDS_KEY, found.value, found.revision)
  for (;;) {
    const left = (await store.list('', { limit: BATCH.entries })).entries.filter((entry) => entry.key !== key)
    if (left.length === 0) break
    await Promise.all(left.map((entry) => store.delete(entry.key, entry.revision, { key, revision })))
  }
  await store.delete(key, revision)
}

/** Gives the value that belongs in the mark's place, if any. */
async function load(store: Store, backup: CheckedBackup, mark: Guard, onProgress: Progress) {
  let [done, bytes] = [0, 0]
  let withheld: Buffer | undefined
  const batch: SavedEntry[] = []
  const flush = async () => {
    await Promise.all(batch.splice(0).map(({ key, value }) => store.put(key, value, 0, mark)))
    bytes = 0
    onProgress(done, backup.entries)
  }
  const { checksum } = await readBackup(backup.path, async (entry) => {
    if (entry.key === mark.key) withheld = entry.value
    else batch.push(held(entry, backup.takenAt))
    done++
    bytes += entry.value.length
    if (batch.length >= BATCH.entries || bytes >= BATCH.bytes) await flush()
  })
  if (checksum !== backup.checksum) throw new Error(`${backup.path} was replaced while it was being read`)
  await flush()
  return withheld
}

/** Loads a backup into a store that is as it is at rest. Throws NotEmpty, with nothing changed, if that holds data. */
export async function restoreBackup(store: Store, backup: CheckedBackup, onProgress: Progress): Promise<void> {
  if (!store.advance) throw new Error('this kind of store cannot be restored into')
  try {
    await clearUnfinished(store)
    // The hub went on after the backup, by a number of revisions that only the clock can bound.
    const byClock = clockRevision()
    await store.advance(byClock > backup.revision ? byClock : backup.revision + REVISION_MARGIN)
    // A hub reads this record before it writes anything, and cannot get past the mark.
    const { key, revision } = await store.put(NEEDS_KEY, Buffer.from(UNFINISHED), 0)
    const withheld = await load(store, backup, { key, revision }, onProgress)
    await (withheld ? store.put(key, withheld, revision) : store.delete(key, revision))
  } catch (error) {
    if (!(error instanceof GuardFailed || error instanceof StaleRevision)) throw error
    throw new Error('another restore, or a hub, is writing to the same store', { cause: error })
  }
}
