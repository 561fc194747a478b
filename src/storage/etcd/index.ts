import { createLogger } from '../../runtime/log.js'
import { EtcdStore } from './etcd-store.js'
import { openReplica } from './open.js'
import type { EtcdOptions } from './options.js'
import type { ReplicaOptions } from './replica.js'

export type { EtcdStore }

/** Opens or creates the store at a prefix. What it throws is one line, fit to show as it is. */
export async function openEtcdStore(options: EtcdOptions & Partial<ReplicaOptions>): Promise<EtcdStore> {
  return EtcdStore.of(await openReplica({ ...options, log: options.log ?? createLogger() }))
}
