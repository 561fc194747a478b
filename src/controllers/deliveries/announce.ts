/** Raises an Event for whatever the user must know or act on. */
import { annotations } from '../../../apis/cellplane/names.js'
import { resourceOfOrder } from '../../../apis/cellplane/syncer-protocol.js'
import type { LocalClient } from '../../registry/local-client.js'
import { lossMessage } from '../../render/versions.js'
import { objectGeneration } from '../../runtime/object-generation.js'
import { warnAbout, type Warning } from '../events.js'
import { NO_SUCH_TARGET } from '../scheduling/shares.js'
import { isNamespace } from './names.js'
import type { Plan } from './plan.js'
import type { Facts, Planned } from './planned.js'
import { ROLLOUT_HALTED } from './rollout.js'

function warningOf({ delivery: { metadata, spec, status } }: Planned): Warning | undefined {
  const { phase, lostFields } = status
  const isStuck = phase === 'Blocked' || phase === 'Failed'
  // A target that is named rightly takes a moment to join the Assignment, and a wrong name was warned of at once.
  if ((!isStuck && !lostFields) || status.reason === NO_SUCH_TARGET) return undefined
  const why = isStuck ? status.message : lossMessage('Drop', lostFields ?? [])
  return {
    reason: isStuck ? (status.reason ?? phase) : 'FieldLoss',
    message: `${isStuck ? phase : 'Fields dropped'} on target ${spec.target}: ${why}`,
    occasion: metadata.annotations?.[annotations.objectGeneration] ?? '',
  }
}

export async function announce(client: LocalClient, cluster: string, { object }: Facts, plan: Plan): Promise<void> {
  for (const delivery of plan.dropped.filter((it) => it.status.copy && isNamespace(resourceOfOrder(it)))) {
    const { metadata, spec } = delivery
    const message = `Target ${spec.target} was removed: copies may remain in the namespace "${spec.namespace}" of its cluster`
    const { apiVersion, kind, name, uid } = spec.object
    const warning = { reason: 'TargetRemoved', message, occasion: metadata.name }
    await warnAbout(client, cluster, { apiVersion, kind, metadata: { name, uid } }, warning)
  }
  if (!object) return
  for (const order of plan.orders.filter(({ delivery }) => delivery.spec.object.uid === object.metadata.uid)) {
    const warning = warningOf(order)
    if (warning) await warnAbout(client, cluster, object, warning)
  }
  const { reason, message } = plan.orders.find(({ wait }) => wait?.reason === ROLLOUT_HALTED)?.wait ?? {}
  if (reason && message)
    await warnAbout(client, cluster, object, { reason, message, occasion: objectGeneration(object) })
}
