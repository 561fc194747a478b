/** The conditions of a target that is paused or being removed. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { timestamp, type Condition } from '../../../apis/meta.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { deliveryKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { TargetIndex } from '../../registry/orders/target-index.js'
import { condition, withConditions } from '../../runtime/conditions.js'
import type { Controller } from '../controller.js'
import { targetRefOf } from '../deliveries/names.js'
import { refOf } from './read.js'

const TYPES = ['Paused', 'Vacated']

const UNFAMILIAR = {
  OtherHub: 'the copies on the cluster were made by another hub, or for an earlier target of this name',
  OlderHub: 'the copies on the cluster are newer than this hub, which may have been restored from a backup',
}

export function pausedCondition({ metadata, spec, status }: SyncTarget): Condition | undefined {
  const next = `\`cellplane target resume ${metadata.name}\` lists what would change, and goes on`
  const reason = status?.takeover?.reason
  if (reason) return condition('Paused', true, reason, `${UNFAMILIAR[reason]}; ${next}`)
  return spec.paused ? condition('Paused', true, 'Requested', `spec.paused is set; ${next}`) : undefined
}

function vacatedCondition(remaining: readonly Delivery[]): Condition {
  const example = remaining.find(({ status }) => status.message) ?? remaining[0]
  if (!example) return condition('Vacated', true, 'NoCopies', 'the target can be deleted')
  const { spec, status } = example
  const why = status.message ?? 'the syncer has yet to confirm'
  const message = `${remaining.length} left, such as ${spec.object.kind}/${spec.object.name}: ${why}`
  return condition('Vacated', false, 'CopiesRemain', message)
}

export const standstillController = (index: TargetIndex): Controller => ({
  name: 'standstill',
  async start(context) {
    const { client } = context
    const queue = context.queue<[string, string]>(async ([cluster, name]) => {
      const target = await client.get(syncTargetKind, { cluster, namespace: '', name })
      if (!target) return
      const wanted = [pausedCondition(target)].filter((found) => found !== undefined)
      if (target.spec.removal) {
        const remaining: Delivery[] = []
        for await (const { object } of index.deliveriesOn(refOf(cluster, target).uid)) remaining.push(object)
        wanted.push(vacatedCondition(remaining))
      }
      const observed = wanted.map((one) => ({ ...one, observedGeneration: target.metadata.generation }))
      await client.setStatus(syncTargetKind, { cluster, namespace: '', name }, ({ status }) => {
        const applies = ({ type }: Condition) => !TYPES.includes(type) || wanted.some((one) => one.type === type)
        return { ...status, conditions: withConditions(status?.conditions?.filter(applies), observed, timestamp()) }
      })
    })

    const leaving = new Set<string | undefined>()
    await context.observe(syncTargetKind, ({ cluster, name, current, previous }) => {
      leaving.delete(previous?.object.metadata.uid)
      if (!current) return
      const { metadata, spec, status } = current.object
      if (spec.removal) leaving.add(metadata.uid)
      const shows = status?.conditions?.some(({ type }) => TYPES.includes(type))
      if (shows || spec.removal || pausedCondition(current.object)) queue.add([cluster, name])
    })
    await context.observe(deliveryKind, ({ current, previous }) => {
      const delivery = leaving.size > 0 ? (current ?? previous)?.object : undefined
      const ref = delivery && targetRefOf(delivery)
      if (ref && leaving.has(ref.uid)) queue.add([ref.cluster, ref.name])
    })
  },
})
