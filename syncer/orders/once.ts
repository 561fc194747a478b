/** Work that runs to an end, and must not start again because its copy was cleaned up. */
import type { CopyState } from '../../apis/cellplane/delivery.js'
import { getOwn, isObject, valueAt, type JsonObject } from '../../src/runtime/json.js'
import { resourceKey } from '../negotiation/negotiator.js'
import type { HeldOrder } from './book.js'
import type { OrderMemory } from './memory.js'
import type { Outcome } from './outcome.js'

interface Ending {
  canEnd(order: HeldOrder): boolean
  hasEnded(status: JsonObject): boolean
}

const isFinal = (condition: unknown) =>
  isObject(condition) && condition.status === 'True' && (condition.type === 'Complete' || condition.type === 'Failed')

const ENDINGS: Record<string, Ending> = {
  'jobs.batch': {
    canEnd: () => true,
    hasEnded: ({ conditions }) => Array.isArray(conditions) && conditions.some(isFinal),
  },
  pods: {
    canEnd: ({ body }) => (valueAt(body?.object, ['spec', 'restartPolicy']) ?? 'Always') !== 'Always',
    hasEnded: ({ phase }) => phase === 'Succeeded' || phase === 'Failed',
  },
}

const endingOf = (order: HeldOrder) => getOwn(ENDINGS, resourceKey(order.resource))
const hasEnded = (order: HeldOrder, { status }: CopyState) =>
  isObject(status) && (endingOf(order)?.hasEnded(status) ?? false)

/** For an order whose copy is missing: its last known state, if it has ended or may have ended unseen. */
export function vanishedWork(
  order: HeldOrder,
  memory: Pick<OrderMemory, 'lastCopy' | 'seenToGo'>,
): CopyState | undefined {
  const last = memory.lastCopy ?? order.status.copy
  if (!last || !endingOf(order)?.canEnd(order)) return undefined
  return hasEnded(order, last) || memory.seenToGo !== last.uid ? last : undefined
}

export function outcomeOfVanished(order: HeldOrder, copy: CopyState): Outcome {
  const { fingerprint } = order.status
  if (hasEnded(order, copy)) return { phase: 'Synced', fingerprint, copy }
  const message =
    'the copy was deleted on the cluster while the syncer was away, and may have finished; to run it again, delete it on the hub and create it anew'
  return { phase: 'Failed', reason: 'ResultUnknown', message, fingerprint, copy }
}
