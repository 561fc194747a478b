/** Pure: keeps a move from running a Job twice, and a CronJob in two places at once. */
import { isRemoval, type Delivery } from '../../../apis/cellplane/delivery.js'
import { annotations } from '../../../apis/cellplane/names.js'
import { withoutWait, type Wait } from '../../registry/orders/waiting.js'
import { valueAt } from '../../runtime/json.js'
import { takesRunOn } from '../scheduling/shares.js'
import { targetRefOf } from './names.js'
import { hasFinished, reordered, wasOrdered } from './orders.js'
import type { Facts, Planned, Source } from './planned.js'

export const RUNS_ELSEWHERE = 'RunsElsewhere'
/** The work starts here only after the old copy has gone, so a move must not wait for it. */
export const AWAITS_OLD_COPY = 'AwaitsOldCopy'

const MAY_HAVE_RUN: Wait = {
  phase: 'Blocked',
  reason: 'MayHaveRun',
  message: 'it was given to a target that has left with no result; to run it here, delete it and create it again',
}

function withheld(order: Planned, outcome: Wait): Planned {
  const { metadata, spec, status } = reordered(order.delivery, 'Hold', outcome)
  return { ...order, body: undefined, delivery: { metadata, spec: { ...spec, orderedAt: undefined }, status } }
}

/** Gives the orders with those withheld that would start the work again, and those that stay to see it finish. */
export function keepFromRunningTwice(facts: Facts, source: Source, orders: readonly Planned[]): Planned[] {
  const { kind, object } = source
  if (!takesRunOn(kind) || hasFinished(source)) return [...orders]
  const runsOnOne = object.metadata.annotations?.[annotations.runOn] === 'One'
  const elsewhere = facts.deliveries.filter(
    (old) => old.spec.object.uid === object.metadata.uid && wasOrdered(old) && !orders.some((it) => it.old === old),
  )
  const staying = new Map<Delivery, Planned>()

  const planned = orders.map((order) => {
    if (order.old && wasOrdered(order.old)) return order
    const rival = elsewhere.find((old) => runsOnOne || targetRefOf(old).uid === order.target.metadata.uid)
    const target = rival && facts.targets.get(targetRefOf(rival).uid)
    if (!kind.sync?.isFinished) {
      const message = `it starts here once its copy on ${rival?.spec.target} is gone`
      return target ? withheld(order, { phase: 'Pending', reason: AWAITS_OLD_COPY, message }) : order
    }
    if (rival && target && !target.spec.removal && !isRemoval(rival.spec)) {
      const status = withoutWait(rival.status)
      const message = `it finishes on ${rival.spec.target}, where it was started`
      const delivery = hasFinished(source, rival)
        ? reordered(rival, 'Hold', { phase: 'Synced', reason: 'Finished', message })
        : { ...rival, status }
      staying.set(rival, { delivery, target, old: rival })
      return withheld(order, { phase: 'Skipped', reason: RUNS_ELSEWHERE, message })
    }
    const wasWithheld = [RUNS_ELSEWHERE, MAY_HAVE_RUN.reason].includes(order.old?.status.reason)
    const hasStarted = runsOnOne && valueAt(object.status, ['startTime']) !== undefined
    return rival || wasWithheld || hasStarted ? withheld(order, MAY_HAVE_RUN) : order
  })
  return [...planned, ...staying.values()]
}
