/** Deletes members of an inventory. It evaluates nothing, and so needs no definition. */
import { labels } from '../../../../apis/kro/names.js'
import type { Member } from '../../../../apis/kro/records.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { namespaceKind } from '../../../registry/kinds/core/namespace.js'
import { secretKind } from '../../../registry/kinds/core/secret.js'
import { canonicalJson } from '../../../runtime/json.js'
import { isExpected, isTransient, Pending } from '../faults.js'
import { openCluster } from '../sites/direct.js'
import { canonicalSite, HubSite } from '../sites/hub.js'
import type { Reach, Site } from '../sites/site.js'
import { inBatches } from './batches.js'
import type { Inventory } from './inventory.js'

/** Why a member is still there. */
export interface Holdup {
  message: string
  isFailure: boolean
  mayMend: boolean
}

interface Holder {
  reach: Reach
  instance: KubeObject
  inventory: Inventory
  /** The UIDs of objects that stay. Two Secrets can lead to one cluster, and so two members to one object. */
  written?: ReadonlySet<string | undefined>
}

/** Its kubeconfig went with the instance's namespace, which must not wait for what can never come back. */
async function isOutOfReach({ client, cluster, attention }: Reach, instance: KubeObject, { kubeconfig }: Member) {
  if (!kubeconfig) return false
  const name = instance.metadata.namespace ?? kubeconfig.namespace
  attention.watch(namespaceKind, { cluster, name })
  attention.watch(secretKind, { cluster, ...kubeconfig })
  const home = await client.get(namespaceKind, { cluster, namespace: '', name })
  const isEnding = !home || home.metadata.deletionTimestamp !== undefined
  return isEnding && !(await client.get(secretKind, { cluster, ...kubeconfig }))
}

/** Goes in waves, the highest order first, and starts one only when the last is gone. Undefined once all are. */
export async function removeMembers({ reach, instance, inventory, written }: Holder, members: Member[]) {
  const sites = new Map<string, Promise<Site> | Site>()
  function siteOf({ kubeconfig, isCanonical }: Member) {
    const key = canonicalJson([kubeconfig, isCanonical])
    const open = () =>
      kubeconfig ? openCluster(reach, kubeconfig) : isCanonical ? canonicalSite(reach) : new HubSite(reach)
    const site = sites.get(key) ?? open()
    sites.set(key, site)
    return site
  }

  async function remove(member: Member): Promise<void> {
    if (await isOutOfReach(reach, instance, member)) return
    const site = await siteOf(member)
    const { apiVersion, kind, namespace, name } = member
    const findOurs = async () => {
      const found = await site.find({ apiVersion, kind, namespace, name })
      const isOurs = found?.metadata.labels?.[labels.instanceUID] === instance.metadata.uid
      return isOurs && !written?.has(found?.metadata.uid) ? found : undefined
    }
    const existing = await findOurs()
    if (existing && !existing.metadata.deletionTimestamp) await site.delete(existing)
    if (existing && (await findOurs())) throw new Pending(`${kind} ${name} is being deleted`)
  }

  async function attempt(member: Member): Promise<Holdup | undefined> {
    try {
      await remove(member)
      return void inventory.forget(member)
    } catch (error) {
      if (!isExpected(error)) throw error
      const message = `${member.id}: ${error.message}`
      return { message, isFailure: !(error instanceof Pending), mayMend: isTransient(error) }
    }
  }

  for (const order of [...new Set(members.map((it) => it.order))].sort((a, b) => b - a)) {
    const wave = members.filter((it) => it.order === order)
    const holdups = (await inBatches(wave, attempt)).filter((holdup) => holdup !== undefined)
    await inventory.save()
    if (holdups.length > 0) return holdups.find(({ isFailure }) => isFailure) ?? holdups[0]
  }
  return undefined
}
