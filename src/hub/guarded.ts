/** The options by which a hub guards itself, and the store that follows from them. */
import { join } from 'node:path'
import { deliveryBodies } from '../../apis/cellplane/attachments.js'
import { pulledSecrets } from '../../apis/cellplane/connections.js'
import { overrides } from '../../apis/cellplane/override.js'
import type { AuditOptions } from '../http/audit/index.js'
import type { RequestLimits } from '../http/fairness/index.js'
import { parseKey } from '../registry/keys.js'
import type { Logger } from '../runtime/log.js'
import { withEncryption } from '../storage/encryption/index.js'
import { readKeyFile } from '../storage/encryption/key-file.js'
import { openLevelStore } from '../storage/level-store.js'
import type { Store } from '../storage/store.js'

export interface GuardOptions {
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

export async function openStore(dataDir: string, options: GuardOptions & { log: Logger }): Promise<Store> {
  const { encryptionKeyFile, log } = options
  const keyring = encryptionKeyFile === undefined ? undefined : await readKeyFile(encryptionKeyFile, log)
  const store = await openLevelStore(join(dataDir, 'store'), { log })
  try {
    return await withEncryption(store, { keyring, isSensitive, log })
  } catch (error) {
    await store.close()
    throw error
  }
}
