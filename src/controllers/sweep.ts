import { hasMirrorLabel } from '../../apis/cellplane/mirror.js'
import type { Scope } from '../registry/keys.js'
import type { Kind } from '../registry/kind.js'
import type { LocalClient } from '../registry/local-client.js'
import type { Stored } from '../registry/stored.js'

/** Deletes in flight at once, so that they share the store's batches. */
const BATCH_SIZE = 64

/** Deletes every object of these kinds in the scope, but those to `spare`. Gives the ones that finalizers still hold. */
export async function sweep(
  client: LocalClient,
  kinds: readonly Kind[],
  scope: Scope,
  spare?: (stored: Stored) => boolean,
): Promise<Stored[]> {
  const held: Stored[] = []
  const remove = async (stored: Stored) => {
    // A mirror that is being deleted waits for its target, which may never answer.
    const isUnderWay = stored.isDeleting && !hasMirrorLabel(stored.labels)
    const gone = !isUnderWay && (await client.delete(stored.kind, stored.address, { propagationPolicy: 'Background' }))
    if (!gone) held.push(stored)
  }
  for (const kind of kinds.filter(({ outlivesScope }) => !outlivesScope)) {
    const batch: Stored[] = []
    for await (const stored of client.scan(kind, scope)) {
      if (!spare?.(stored) && batch.push(stored) === BATCH_SIZE) await Promise.all(batch.splice(0).map(remove))
    }
    await Promise.all(batch.map(remove))
  }
  return held
}
