import type { GroupResource } from '../../../apis/meta.js'
import type { Address } from '../keys.js'
import type { ResourceQuota } from '../kinds/core/resource-quota.js'
import { limitsOf } from './counters.js'
import type { Place } from './usage.js'

const keyOfPlace = ({ cluster, namespace }: Place) => `${cluster}/${namespace}`
const keyOfResource = ({ group, resource }: GroupResource) => `${group}/${resource}`

/** Which quotas count which resources, so that a write that none counts costs one lookup. */
export class QuotaIndex {
  readonly #byPlace = new Map<string, Map<string, Set<string>>>()

  /** Without a quota: it is gone. */
  record(address: Address, quota: ResourceQuota | undefined): void {
    const key = keyOfPlace(address)
    const quotas = this.#byPlace.get(key) ?? new Map<string, Set<string>>()
    if (quota) quotas.set(address.name, new Set(limitsOf(quota).map(keyOfResource)))
    else quotas.delete(address.name)
    if (quotas.size > 0) this.#byPlace.set(key, quotas)
    else this.#byPlace.delete(key)
  }

  /** The names of the quotas there that count the resource, sorted. */
  counting(place: Place, resource: GroupResource): string[] {
    const quotas = this.#byPlace.get(keyOfPlace(place))
    if (!quotas) return []
    return [...quotas].flatMap(([name, counted]) => (counted.has(keyOfResource(resource)) ? name : [])).sort()
  }
}
