import type { ApiBinding } from '../../../apis/apis/api-binding.js'
import { EXTRA_ANNOTATION_PREFIX, type ApiExport } from '../../../apis/apis/api-export.js'
import type { BoundApi } from '../../../apis/apis/records.js'
import { timestamp } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import { crdKind } from '../../registry/kinds/apiextensions/index.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import { boundApiKind, importedApiKind } from '../../registry/kinds/exports/records.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { hasAny } from '../../registry/unserved.js'
import { logicalClusterAddress } from '../../registry/workspaces.js'
import { jsonEqual } from '../../runtime/json.js'
import type { Controller } from '../controller.js'
import { planBindingStatus } from './binding-status.js'
import { BoundKinds } from './bound-kinds.js'
import { Definitions } from './definitions.js'
import { isFrom, planHolds, type Hold, type HoldFacts } from './holds.js'
import { nameOfKind } from './published.js'
import { Reliance } from './reliance.js'
import { discardShelved, prefixUnder, stillShelved } from './shelf.js'
import { prepareUpgrade } from './upgrades.js'
import { wantsOf, type Want } from './wants.js'

interface Workspace {
  client: LocalClient
  definitions: Definitions
  cluster: string
  records: BoundApi[]
}

async function gatherFacts({ client, cluster, records }: Workspace, wants: Want[]): Promise<HoldFacts> {
  const { catalog, store } = client.registry
  const bound = new Map((await new BoundKinds(client).list(cluster)).map((kind) => [nameOfKind(kind), kind]))
  const [holds, occupied, obstacles] = [new Map<string, Hold>(), new Set<string>(), new Map<string, string>()]
  for (const { metadata, spec } of records) {
    const [{ name }, { source }] = [metadata, spec]
    const kind = bound.get(name)
    if (!source || !kind) continue
    holds.set(name, { source, kind })
    if (!(await hasAny(store, prefixUnder(cluster, name, source.identityHash)))) continue
    occupied.add(name)
    const api = wants.find((want) => want.published && isFrom(source, want))?.published?.apis.get(name)
    if (typeof api !== 'object' || api.id === source.definition) continue
    const obstacle = await prepareUpgrade(client, cluster, kind, api.kind)
    if (obstacle) obstacles.set(api.id, obstacle)
  }
  const defined = (await catalog.kindsIn(cluster)).filter((kind) => kind.identity && !kind.sync)
  return { wants, holds, occupied, defined, obstacles }
}

async function writeRecord({ client, definitions, cluster, records }: Workspace, name: string, hold?: Hold) {
  const old = records.find(({ metadata }) => metadata.name === name)
  // An identity is shelved even if it seems to have no objects, because one may be on its way.
  const identities = [old ? await stillShelved(client, cluster, old) : [], old?.spec.source?.identityHash ?? []].flat()
  const shelved = [...new Set(identities)].filter((identity) => identity !== hold?.source.identityHash)
  const spec = { source: hold?.source, shelved: shelved.length > 0 ? shelved : undefined }
  if (!hold && shelved.length === 0) return client.delete(boundApiKind, { cluster, namespace: '', name })
  if (jsonEqual(spec, old?.spec)) return undefined
  const write = () =>
    old
      ? client.update(boundApiKind, cluster, { ...old, spec })
      : client.create(boundApiKind, cluster, { metadata: { name }, spec })
  return hold?.api ? definitions.use(hold.api, write) : write()
}

function copyExtraAnnotations({ metadata: from }: ApiExport, { metadata: to }: ApiBinding): void {
  const those = (annotations = {}, areExtra: boolean) =>
    Object.entries<string>(annotations).filter(([name]) => name.startsWith(EXTRA_ANNOTATION_PREFIX) === areExtra)
  to.annotations = Object.fromEntries([...those(to.annotations, false), ...those(from.annotations, true)])
}

async function reconcile(workspace: Workspace, relyOn: (cluster: string) => void): Promise<void> {
  const { client, cluster, records } = workspace
  const wants = await wantsOf(client, cluster, relyOn)
  if (records.length === 0 && wants.every(({ binding, published }) => !binding && !published?.apis.size)) return
  const plan = planHolds(await gatherFacts(workspace, wants))
  for (const name of new Set([...records.map(({ metadata }) => metadata.name), ...plan.holds.keys()]))
    await writeRecord(workspace, name, plan.holds.get(name))
  for (const want of wants) {
    const { binding, published: { export: apiExport } = {} } = want
    if (!binding) continue
    const status = planBindingStatus(binding, want, plan, timestamp())
    if (!jsonEqual(status, binding.status))
      await client.update(apiBindingKind, cluster, { ...binding, status }, 'status')
    if (apiExport)
      await client.change(apiBindingKind, addressOf(cluster, binding), (next) => copyExtraAnnotations(apiExport, next))
  }
}

/** Serves in each workspace the APIs that it binds or imports. All are settled together, because they share names. */
export const bindingController: Controller = {
  name: 'bindings',
  async start(context) {
    const { client } = context
    const definitions = new Definitions(client)
    const reliance = new Reliance()
    const collecting = context.queue<string>(() => definitions.collect())
    const queue = context.queue<string>(async (cluster) => {
      const relyOn = reliance.restart(cluster)
      const records = await client.list(boundApiKind, { cluster })
      const logicalCluster = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
      // A workspace that is being emptied keeps its APIs to the end, so that their objects are deleted in good order.
      if (logicalCluster?.status?.phase === 'Terminating') return
      if (logicalCluster) return reconcile({ client, definitions, cluster, records }, relyOn)
      await discardShelved(client, cluster)
      for (const record of records) await client.delete(boundApiKind, addressOf(cluster, record))
    })

    await reliance.observe(context, (cluster) => queue.add(cluster))
    await context.observe(apiBindingKind, ({ cluster }) => queue.add(cluster))
    await context.observe(importedApiKind, ({ cluster }) => queue.add(cluster))
    await context.observe(placementKind, ({ cluster, current, previous }) => {
      if ([current, previous].some((stored) => stored?.object.spec.locationWorkspace)) queue.add(cluster)
    })
    await context.observe(boundApiKind, ({ cluster, current, previous }) => {
      queue.add(cluster)
      if (previous && previous.object.spec.source?.definition !== current?.object.spec.source?.definition)
        collecting.add('definitions')
    })
    await context.observeEverything(({ current }, { cluster, group, resource }) => {
      const is = (kind: Kind) => kind.group === group && kind.plural === resource
      if (is(crdKind) || (!current && (is(namespaceKind) || is(logicalClusterKind)))) queue.add(cluster)
    })
  },
}
