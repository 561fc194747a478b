import type { Address } from '../../registry/keys.js'
import { resourceQuotaKind } from '../../registry/kinds/core/resource-quota.js'
import type { LocalClient } from '../../registry/local-client.js'
import { limitsOf } from '../../registry/quota/counters.js'
import type { QuotaIndex } from '../../registry/quota/quota-index.js'
import { usageOf } from '../../registry/quota/usage.js'
import { canonicalQuantity } from '../../runtime/quantity.js'
import type { Controller } from '../controller.js'

/** A burst of writes is counted once. Admission does not read the status, so the delay lets nothing through. */
const GATHER_MS = 100

async function recount(client: LocalClient, address: Address): Promise<void> {
  const quota = await client.get(resourceQuotaKind, address)
  if (!quota) return
  const counts: [string, string][] = []
  for (const limit of limitsOf(quota)) {
    counts.push([limit.name, canonicalQuantity(await usageOf(client, address, limit))])
  }
  const used = counts.length > 0 ? Object.fromEntries(counts) : undefined
  await client.setStatus(resourceQuotaKind, address, () => ({ hard: quota.spec?.hard, used }))
}

/** Keeps each ResourceQuota's status, and the index by which admission finds quotas. */
export const quotaController = (index: QuotaIndex): Controller => ({
  name: 'quota',
  async start(context) {
    // A second addAfter would put the first off, and steady writes would never be counted.
    const gathering = new Set<string>()
    const queue = context.queue<[string, string, string]>(([cluster, namespace, name]) => {
      gathering.delete(`${cluster}/${namespace}/${name}`)
      return recount(context.client, { cluster, namespace, name })
    })
    await context.observeEverything((_change, key) => {
      for (const name of index.counting(key, key)) {
        const id = `${key.cluster}/${key.namespace}/${name}`
        if (!gathering.has(id)) queue.addAfter([key.cluster, key.namespace, name], GATHER_MS)
        gathering.add(id)
      }
    })
    await context.observe(resourceQuotaKind, ({ cluster, namespace, name, current }) => {
      index.record({ cluster, namespace, name }, current?.object)
      if (current) queue.add([cluster, namespace, name])
    })
  },
})
