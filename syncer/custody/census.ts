/** Holds the copies on the cluster against the hub's orders. */
import { isRemoval } from '../../apis/cellplane/delivery.js'
import type { Takeover } from '../../apis/workload/sync-target.js'
import { GROUP } from '../../apis/cellplane/names.js'
import { changedFields } from '../../src/runtime/changed-fields.js'
import { cachedCopy, type Located } from '../cluster/watches.js'
import { copyName, isForNamespace, slotOfCopy, type HeldOrder } from '../orders/book.js'
import { addressOf, isRefusal, type OrderContext } from '../orders/context.js'
import { vanishedWork } from '../orders/once.js'
import { isClaimable, isMarkedFor, isOurs } from '../orders/standing.js'

export type CensusContext = Omit<OrderContext, 'custody' | 'prober'>
type Change = NonNullable<Takeover['changes']>[number]

const MOST_FIELDS = 20

export const placeOf = ({ resource, copy: { namespace, name } }: Located) => ({
  ...resource,
  namespace: namespace || undefined,
  name,
})

/** Whether an order accounts for the copy. One that is Blocked does too: its object is still wanted. */
export function isOrdered({ book, self }: CensusContext, { resource, copy }: Omit<Located, 'address'>): boolean {
  const claims = (order: HeldOrder) => !isRemoval(order.spec) && isClaimable(copy, order, self)
  return book.inSlot(slotOfCopy(resource, copy)).some((order) => isOurs(copy, order, self) || claims(order))
}

/** By dry run. Undefined if the cluster refuses that, as it would the write. */
async function fieldsChangedBy({ cluster }: CensusContext, order: HeldOrder, address: Located['address']) {
  const live = await cluster.readWhole(address)
  if (!live || !order.body) return undefined
  try {
    const fields = changedFields(live, await cluster.apply(address, order.body.object, 'All'))
    return fields.filter((path) => !path.includes(`.${GROUP}/`)).slice(0, MOST_FIELDS)
  } catch (error) {
    if (isRefusal(error)) return undefined
    throw error
  }
}

async function changeBy(context: CensusContext, order: HeldOrder): Promise<Change | undefined> {
  const { action, hash, namespace } = order.spec
  const address = addressOf(order, context)
  if (typeof address !== 'object') return undefined
  const copy = cachedCopy(context.watches.copies(order.resource, address.endpoint), address)
  const place = {
    ...order.resource,
    namespace: (!isForNamespace(order) && namespace) || undefined,
    name: copyName(order),
  }
  if (action === 'Delete' && copy && isMarkedFor(copy, order, context.self)) return { ...place, action }
  if (action !== 'Apply') return undefined
  if (!copy) return vanishedWork(order, {}) ? undefined : { ...place, action: 'Create' }
  if (copy.marks.hash === hash || copy.marks.targetKey !== context.self.targetKey) return undefined
  const fields = await fieldsChangedBy(context, order, address)
  return fields?.length === 0 ? undefined : { ...place, action: 'Update', fields }
}

/** What would happen on the cluster if all copies were taken over and all orders carried out. */
export async function previewTakeover(context: CensusContext, orders: readonly HeldOrder[]): Promise<Change[]> {
  const changes: Change[] = []
  for (const order of orders) {
    const change = await changeBy(context, order)
    if (change) changes.push(change)
  }
  const isClaimed = ({ resource, copy }: Located) =>
    context.book.inSlot(slotOfCopy(resource, copy)).some(({ spec }) => !isRemoval(spec))
  const strays = context.watches.everyCopy().filter((located) => !isOrdered(context, located) && !isClaimed(located))
  return [...changes, ...strays.map((stray): Change => ({ ...placeOf(stray), action: 'Stray' }))]
}
