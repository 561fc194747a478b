import type { StampReply, StampRequest } from '../../../apis/cellplane/syncer-protocol.js'
import { ownedByTarget, type SyncTarget, type TargetRef } from '../../../apis/workload/sync-target.js'
import { stampCounterKind } from '../../registry/kinds/own/delivery.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { RESTORED } from '../../runtime/restored.js'

/** A refusal leaves the counter alone, so a restored hub never catches up with its cluster by itself. */
export async function nextStamp(
  client: LocalClient,
  ref: TargetRef,
  { spec }: SyncTarget,
  request: StampRequest,
): Promise<StampReply> {
  if (spec.takeOver === RESTORED) return { refused: 'OlderHub' }
  const metadata = { name: ref.uid, ownerReferences: ownedByTarget(ref) }
  const address = addressOf(ref.cluster, { metadata })
  const known = (await client.get(stampCounterKind, address))?.spec.newest
  const takesOver = request.takeOver !== undefined && request.takeOver === spec.takeOver
  if (request.newest > (known ?? 0) && !takesOver) return { refused: 'OlderHub' }
  if (spec.paused) return { refused: 'Paused' }

  if (known === undefined) await client.ensure(stampCounterKind, ref.cluster, { metadata, spec: { newest: 0 } })
  let stamp = request.newest + 1
  await client.change(stampCounterKind, address, (counter) => {
    stamp = counter.spec.newest = Math.max(counter.spec.newest, request.newest) + 1
  })
  return { stamp }
}
