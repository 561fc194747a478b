import { addressOfTarget, type SyncTarget, type TargetRef } from '../../../apis/workload/sync-target.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'

/** Undefined if the target is gone, even where another has taken its name. */
export async function readTarget(client: LocalClient, ref: TargetRef): Promise<SyncTarget | undefined> {
  const target = await client.get(syncTargetKind, addressOfTarget(ref))
  return target?.metadata.uid === ref.uid ? target : undefined
}

export const refOf = (cluster: string, { metadata }: SyncTarget): TargetRef => ({
  cluster,
  name: metadata.name,
  uid: metadata.uid ?? '',
})
