/** Encryption at rest. The store records which keys its values need, so that a wrong key file is refused at once. */
import type { Logger } from '../../runtime/log.js'
import type { Store } from '../store.js'
import { sealerOf, type Keyring } from './keyring.js'
import { SealedStore } from './sealed-store.js'

export interface Encryption {
  keyring?: Keyring
  isSensitive(this: void, key: string): boolean
  log: Logger
}

interface Needs {
  keyIds: string[]
  /** Values may still be plain, or sealed with any of the keys. */
  rewriting?: true
}

const NEEDS_KEY = 'encryption'

async function recordNeeds(store: Store, needs: Needs): Promise<void> {
  await store.put(NEEDS_KEY, Buffer.from(JSON.stringify(needs)), (await store.get(NEEDS_KEY))?.revision ?? 0)
}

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

/**
 * The store as the hub should use it. If the first key is a new one, all is rewritten with it before this resolves,
 * and a start that is cut short takes that up again. Throws, with nothing changed, unless every key needed is there.
 */
export async function withEncryption(store: Store, { keyring, isSensitive, log }: Encryption): Promise<Store> {
  const { keyIds, rewriting } = JSON.parse((await store.get(NEEDS_KEY))?.value.toString() ?? '{"keyIds":[]}') as Needs
  if (!keyring) {
    if (keyIds.length > 0) throw new Error('the store is encrypted; name its key file with --encryption-key-file')
    return store
  }
  const missing = keyIds.find((id) => !keyring.has(id))
  if (missing) {
    throw new Error(
      `the key file lacks the key ${missing}, which the store is encrypted with; put it back, on any line`,
    )
  }
  if (rewriting || keyIds[0] !== keyring.firstId) {
    await recordNeeds(store, { keyIds: [...new Set([keyring.firstId, ...keyIds])], rewriting: true })
    const rewritten = await rewrite(store, keyring, isSensitive)
    // The history holds the values as they were.
    await store.compact(await store.revision(), { erase: true })
    await recordNeeds(store, { keyIds: [keyring.firstId] })
    log.info('the store is encrypted with the first key, and needs no other', { key: keyring.firstId, rewritten })
  }
  return new SealedStore(store, keyring, isSensitive)
}
