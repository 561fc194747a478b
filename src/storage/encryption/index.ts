/** Encryption at rest. The store records which keys its values need, so that a wrong key file is refused at once. */
import type { Logger } from '../../runtime/log.js'
import { StaleRevision, type Store } from '../store.js'
import { sealerOf, type Keyring } from './keyring.js'
import { SealedStore } from './sealed-store.js'

interface Encryption {
  keyring?: Keyring
  isSensitive(this: void, key: string): boolean
  log: Logger
}

interface Needs {
  keyIds: string[]
  /** Values may still be plain, or sealed with any of the keys. */
  rewriting?: true
}

export const NEEDS_KEY = 'encryption'

/** Seals every sensitive value with the first key, and says how many were not. */
async function rewrite(store: Store, keyring: Keyring, isSensitive: Encryption['isSensitive']): Promise<number> {
  let count = 0
  for (let after: string | undefined, more = true; more;) {
    const page = await store.list('', { after })
    const due = page.entries.filter(
      ({ key, value }) => key !== NEEDS_KEY && isSensitive(key) && sealerOf(value) !== keyring.firstId,
    )
    await Promise.all(
      due.map(({ key, value, revision }) => store.put(key, keyring.seal(key, keyring.open(key, value)), revision)),
    )
    count += due.length
    after = page.entries.at(-1)?.key
    more = page.more
  }
  return count
}

interface Sealing {
  /** Gives this store, or a view of it, as the hub should use it. */
  seal(this: void, store: Store): Store
  /** Of the record that `seal` agrees with. 0: there is none. */
  needsRevision: number
}

/** Gives the revision of the record of needs. Throws StaleRevision if another replica is at the same work. */
async function meetNeeds(store: Store, { keyring, isSensitive, log }: Encryption): Promise<number> {
  const entry = await store.get(NEEDS_KEY)
  let revision = entry?.revision ?? 0
  const record = async (needs: Needs) => {
    const value = Buffer.from(JSON.stringify(needs))
    if (!entry?.value.equals(value)) revision = (await store.put(NEEDS_KEY, value, revision)).revision
  }
  const { keyIds, rewriting } = JSON.parse(entry?.value.toString() ?? '{"keyIds":[]}') as Needs
  if (!keyring) {
    if (keyIds.length > 0) throw new Error('the store is encrypted; name its key file with --encryption-key-file')
    return revision
  }
  const missing = keyIds.find((id) => !keyring.has(id))
  if (missing) {
    throw new Error(
      `the key file lacks the key ${missing}, which the store is encrypted with; put it back, on any line`,
    )
  }
  if (!rewriting && keyIds[0] === keyring.firstId) return revision

  await record({ keyIds: [...new Set([keyring.firstId, ...keyIds])], rewriting: true })
  const rewritten = await rewrite(store, keyring, isSensitive)
  const [newest, isUsed] = [await store.revision(), (await store.count('')) > 1]
  if ((await store.get(NEEDS_KEY))?.revision !== revision) throw new StaleRevision('another replica has finished')
  // The history holds the values as they were.
  if (isUsed) await store.compact(newest, { erase: true })
  await record({ keyIds: [keyring.firstId] })
  log.info('the store is encrypted with the first key, and needs no other', { key: keyring.firstId, rewritten })
  return revision
}

/**
 * If the first key is a new one, all is rewritten with it before this resolves, and a start that is cut short takes
 * that up again. Throws, with nothing changed, unless every key needed is there.
 */
export async function prepareEncryption(store: Store, encryption: Encryption): Promise<Sealing> {
  const { keyring, isSensitive } = encryption
  const seal = (inner: Store) => (keyring ? new SealedStore(inner, keyring, isSensitive) : inner)
  for (;;) {
    try {
      return { seal, needsRevision: await meetNeeds(store, encryption) }
    } catch (error) {
      if (!(error instanceof StaleRevision)) throw error
    }
  }
}
