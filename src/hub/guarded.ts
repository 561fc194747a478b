/** The options by which a hub guards itself, and the store that follows from them. */
import { join } from 'node:path'
import { deliveryBodies } from '../../apis/cellplane/attachments.js'
import { pulledSecrets } from '../../apis/cellplane/connections.js'
import { overrides } from '../../apis/cellplane/override.js'
import type { AuditOptions } from '../http/audit/index.js'
import type { RequestLimits } from '../http/fairness/index.js'
import { parseKey } from '../registry/keys.js'
import type { Lifetimes } from '../registry/kind.js'
import type { Logger } from '../runtime/log.js'
import { UNFINISHED } from '../runtime/restored.js'
import { NEEDS_KEY, prepareEncryption } from '../storage/encryption/index.js'
import { readKeyFile } from '../storage/encryption/key-file.js'
import type { EtcdOptions } from '../storage/etcd/options.js'
import { openLevelStore } from '../storage/level-store.js'
import type { Store } from '../storage/store.js'
import type { Replication } from './replication.js'

export interface GuardOptions extends Lifetimes {
  /** Unset: the store is a LevelDB in the data folder. */
  etcd?: EtcdOptions
  encryptionKeyFile?: string
  auditLog?: AuditOptions
  requestLimits?: Partial<RequestLimits>
}

/** A rendered body may be a Secret, and an Override may patch one. */
const SENSITIVE = [{ group: '', plural: 'secrets' }, deliveryBodies, overrides, pulledSecrets]

/** What is no object is the hub's own, such as its keys. */
function isSensitive(key: string): boolean {
  const parsed = parseKey(key)
  return !parsed || SENSITIVE.some(({ group, plural }) => parsed.resource === plural && parsed.group === group)
}

type BackEndOptions = Pick<GuardOptions, 'etcd'> & { log: Logger }

async function openEtcd(etcd: EtcdOptions, log: Logger) {
  return (await import('../storage/etcd/index.js')).openEtcdStore({ ...etcd, log })
}

/** The store as it is at rest, without encryption. */
export function openBackEnd(dataDir: string, { etcd, log }: BackEndOptions): Promise<Store> {
  return etcd ? openEtcd(etcd, log) : openLevelStore(join(dataDir, 'store'), { log })
}

/** The store as a hub uses it, and on etcd what its replicas need to work together. */
export async function openStore(
  dataDir: string,
  options: GuardOptions & BackEndOptions,
): Promise<{ store: Store; replication?: Replication }> {
  const { encryptionKeyFile, etcd, log } = options
  const keyring = encryptionKeyFile === undefined ? undefined : await readKeyFile(encryptionKeyFile, log)
  const shared = etcd && (await openEtcd(etcd, log))
  const backEnd = shared ?? (await openBackEnd(dataDir, options))
  try {
    if ((await backEnd.get(NEEDS_KEY))?.value.toString() === UNFINISHED) {
      throw new Error('the store holds an unfinished restore; run `cellplane restore` again, and it starts over')
    }
    const sealing = await prepareEncryption(backEnd, { keyring, isSensitive, log })
    if (!shared) return { store: sealing.seal(backEnd) }
    const replication = await (await import('./replication.js')).replicate(shared, sealing)
    return { store: replication.store, replication }
  } catch (error) {
    await backEnd.close()
    throw error
  }
}
