import { errors } from '../../runtime/errors.js'
import { getOwn, isObject } from '../../runtime/json.js'
import { goText } from './go-text.js'

/** What tells an item from the others in its list: its merge key's value or, without a merge key, the item itself. */
export function identityOf(item: unknown, mergeKey: string | undefined): unknown {
  if (mergeKey === undefined) return item
  const identity = isObject(item) ? getOwn(item, mergeKey) : undefined
  if (identity !== undefined) return identity
  throw errors.badRequest(`map: ${goText(item)} does not contain declared merge key: ${mergeKey}`)
}

/** Where each identity first occurs. */
export function positionsIn(list: readonly unknown[], mergeKey: string | undefined): Map<unknown, number> {
  const positions = new Map<unknown, number>()
  list.forEach((item, position) => {
    const identity = identityOf(item, mergeKey)
    if (!positions.has(identity)) positions.set(identity, position)
  })
  return positions
}

/**
 * Puts the items that `wanted` names in its order. Each other item goes ahead of the next named one if it stood ahead
 * of it in `previous`, and after it otherwise.
 */
export function arrange(
  items: readonly unknown[],
  wanted: readonly unknown[],
  previous: readonly unknown[],
  mergeKey: string | undefined,
): unknown[] {
  const wantedAt = positionsIn(wanted, mergeKey)
  const previouslyAt = positionsIn(previous, mergeKey)
  const ranked = items.map((item) => {
    const identity = identityOf(item, mergeKey)
    return { item, wanted: wantedAt.get(identity) ?? -1, previous: previouslyAt.get(identity) ?? -1 }
  })
  const named = ranked.filter(({ wanted }) => wanted >= 0).sort((a, b) => a.wanted - b.wanted)
  const others = ranked.filter(({ wanted }) => wanted < 0).sort((a, b) => a.previous - b.previous)
  const arranged: unknown[] = []
  let placed = 0
  for (const { item, previous } of named) {
    for (let other = others[placed]; other && other.previous < previous; other = others[++placed]) {
      arranged.push(other.item)
    }
    arranged.push(item)
  }
  return arranged.concat(others.slice(placed).map(({ item }) => item))
}

/** A patch must list its items in the order that its own `$setElementOrder` gives them. */
export function checkOrder(patch: readonly unknown[], order: readonly unknown[], mergeKey: string | undefined): void {
  if (order.length === 0) return
  const items = patch.filter((item) => !(isObject(item) && Object.hasOwn(item, '$patch')))
  let matched = 0
  for (const entry of order) {
    if (matched < items.length && identityOf(items[matched], mergeKey) === identityOf(entry, mergeKey)) matched++
  }
  if (matched === items.length) return
  throw errors.badRequest(
    `The order in patch list:\n${goText(patch)}\n doesn't match $setElementOrder list:\n${goText(order)}\n`,
  )
}
