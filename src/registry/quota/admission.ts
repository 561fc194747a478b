import { errors } from '../../runtime/errors.js'
import { compareQuantities } from '../../runtime/quantity.js'
import { whileUnchanged } from '../../storage/etcd/shared.js'
import { subjectOf } from '../api.js'
import { keyOf, prefixOf } from '../keys.js'
import { resourceQuotaKind, type ResourceQuota } from '../kinds/core/resource-quota.js'
import type { LocalClient } from '../local-client.js'
import type { Admission, Attempt } from '../registry.js'
import { isScoped, limitsOf, type Limit } from './counters.js'
import type { QuotaIndex } from './quota-index.js'
import { usageOf } from './usage.js'

/** A limit, and how much more of it a write would use. */
type Demand = Limit & { requested: number }

function demandsOn(quota: ResourceQuota, { request, object, old }: Attempt): Demand[] {
  const { group, plural } = request.api.kind
  return limitsOf(quota).flatMap((limit) => {
    if (limit.group !== group || limit.resource !== plural) return []
    const { weigh = () => 1 } = limit
    const requested = weigh(object) - (old ? weigh(old) : 0)
    return requested > 0 ? { ...limit, requested } : []
  })
}

async function checkRoom(client: LocalClient, { request }: Attempt, quota: string, demands: Demand[]): Promise<void> {
  const counted = await Promise.all(demands.map(async (it) => ({ ...it, used: await usageOf(client, request, it) })))
  const exceeded = counted.filter(({ used, requested, hard }) => compareQuantities(used + requested, hard) > 0)
  if (exceeded.length === 0) return
  const each = (part: 'requested' | 'used' | 'hard') => exceeded.map((it) => `${it.name}=${it[part]}`).join(',')
  const why = `exceeded quota: ${quota}, requested: ${each('requested')}, used: ${each('used')}, limited: ${each('hard')}`
  throw errors.forbidden(subjectOf(request.api, request.name), why)
}

/** Runs the tasks of one key one after another. */
function createSerializer() {
  const lasts = new Map<string, Promise<unknown>>()
  return <T>(key: string, task: () => Promise<T>): Promise<T> => {
    const result = (lasts.get(key) ?? Promise.resolve()).then(task)
    const forget = () => lasts.get(key) === last && lasts.delete(key)
    const last: Promise<unknown> = result.then(forget, forget)
    lasts.set(key, last)
    return result
  }
}

function unenforced(quota: ResourceQuota): string[] {
  const enforced = new Set(limitsOf(quota).map(({ name }) => name))
  const names = Object.keys(quota.spec?.hard ?? {}).filter((name) => !enforced.has(name))
  if (names.length === 0) return []
  const why = isScoped(quota)
    ? 'a quota with scopes limits nothing on the hub'
    : 'the hub limits only counts of objects'
  return [`spec.hard: not enforced: ${names.sort().join(', ')}; ${why}, and quotas are not delivered to targets`]
}

/** Counting and storing happen as one step per namespace and resource, so concurrent writes cannot pass a limit. */
export function quotaAdmission(client: LocalClient, index: QuotaIndex): Admission {
  const inTurn = createSerializer()

  async function enforce<T>(attempt: Attempt, names: string[], save: () => Promise<T>): Promise<T> {
    const { cluster, namespace, api } = attempt.request
    const claims: [quota: string, Demand[]][] = []
    for (const name of names) {
      const quota = await client.get(resourceQuotaKind, { cluster, namespace, name })
      const demands = quota ? demandsOn(quota, attempt) : []
      if (demands.length > 0) claims.push([name, demands])
    }
    if (claims.length === 0) return save()
    const counted = prefixOf(api.kind, { cluster, namespace })
    return inTurn(counted, () =>
      whileUnchanged(client.registry.store, keyOf(api.kind, attempt.request), counted, async () => {
        for (const [name, demands] of claims) await checkRoom(client, attempt, name, demands)
        return save()
      }),
    )
  }

  return {
    around(attempt, save) {
      const { request } = attempt
      const { group, plural: resource } = request.api.kind
      const names = request.subresource ? [] : index.counting(request, { group, resource })
      return names.length > 0 ? enforce(attempt, names, save) : save()
    },
    warnings: ({ request, object }) =>
      request.api.kind === resourceQuotaKind ? unenforced(object as ResourceQuota) : [],
  }
}
