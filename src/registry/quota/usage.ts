import { hasMirrorLabel } from '../../../apis/cellplane/mirror.js'
import { prefixOf, type Address } from '../keys.js'
import type { LocalClient } from '../local-client.js'
import type { Counter } from './counters.js'

export type Place = Pick<Address, 'cluster' | 'namespace'>

/** Counted from the store each time, so that it cannot drift. */
export async function usageOf(client: LocalClient, place: Place, { group, resource, weigh }: Counter): Promise<number> {
  const { catalog, store } = client.registry
  const kind = await catalog.findKind(place.cluster, group, resource)
  if (!kind?.namespaced || kind.group !== group || kind.access === 'hidden') return 0
  if (!weigh && !kind.mirrors) return store.count(prefixOf(kind, place))
  let used = 0
  for await (const stored of client.scan(kind, place)) {
    // Mirrors come once for each target, and no writer can be refused them.
    if (!kind.mirrors || !hasMirrorLabel(stored.labels)) used += weigh?.(stored.object) ?? 1
  }
  return used
}
