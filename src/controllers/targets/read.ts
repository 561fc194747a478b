import type { SyncTarget, TargetRef } from '../../../apis/workload/sync-target.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'

/** Undefined if the target is gone, even where another has taken its name. */
export async function readTarget(
  client: LocalClient,
  { cluster, name, uid }: TargetRef,
): Promise<SyncTarget | undefined> {
  const target = await client.get(syncTargetKind, { cluster, namespace: '', name })
  return target?.metadata.uid === uid ? target : undefined
}

export const refOf = (cluster: string, { metadata }: SyncTarget): TargetRef => ({
  cluster,
  name: metadata.name,
  uid: metadata.uid ?? '',
})
