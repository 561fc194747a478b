/** `/services/apiexport/<cluster>/<export>/clusters/<* or id>/...`: a provider's view of its consumers. */
import { apiExports } from '../../../apis/apis/api-export.js'
import type { Claim } from '../../../apis/apis/claims.js'
import type { KubeObject } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import { Catalog } from '../../registry/catalog.js'
import type { Kind } from '../../registry/kind.js'
import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import { apiExportKind } from '../../registry/kinds/exports/api-export.js'
import type { Consumers } from '../../registry/kinds/exports/consumers.js'
import { list } from '../../registry/listing.js'
import { addressOf } from '../../registry/local-client.js'
import { readStored, type Registry } from '../../registry/registry.js'
import { resolveWorkspace } from '../../registry/workspaces.js'
import { errors } from '../../runtime/errors.js'
import type { Exchange, Service } from '../exchange.js'
import { serveResource, type ResourceCall } from '../resource-routes.js'
import { parseResourcePath, verbOf, type ResourcePath } from '../url.js'
import { ALL_WORKSPACES } from '../verbs.js'
import { serveDescription } from '../workspace-routes.js'
import { Reach, topicOf, type Provider } from './reach.js'
import { watchWhileUnchanged } from './watches.js'

interface ProviderOptions {
  registry: Registry
  consumers: Consumers
  /** The kinds that an export offers at this moment. */
  exportedKinds(this: void, cluster: string, name: string): Promise<Kind[]>
}

type View = ProviderOptions & Provider

const CONTENT = { group: apiExports.group, resource: apiExports.plural, subresource: 'content' }

/** Another export's resource is known only through the workspaces that have accepted the claim on it. */
async function claimedKind(view: View, claim: Claim): Promise<Kind[]> {
  const { group, resource, identityHash } = claim
  for (const cluster of identityHash ? view.consumers.of(topicOf(view, claim)).keys() : [undefined]) {
    const kind = await view.registry.catalog.findKind(cluster, group, resource)
    if (kind && (kind.identity ?? '') === identityHash) return [kind]
  }
  return []
}

/** A registry that has just the kinds of the view, in every workspace. */
async function acrossConsumers(view: View): Promise<Registry> {
  const { metadata, spec } = view.export
  const own = await view.exportedKinds(view.cluster, metadata.name)
  const claimed = await Promise.all((spec.permissionClaims ?? []).map((claim) => claimedKind(view, claim)))
  const kinds = new Map(
    [apiBindingKind, ...claimed.flat(), ...own].map((kind) => [`${kind.plural}.${kind.group}`, kind]),
  )
  return { ...view.registry, catalog: new Catalog([...kinds.values()], []) }
}

/** Alike for a workspace that does not exist, one that is not bound, and one that has not accepted the claim. */
const outOfReach = ({ export: { metadata } }: View, path: ResourcePath, verb: string) =>
  errors.forbidden(path, `no binding of the export ${metadata.name} lets its provider ${verb} it in this workspace`)

/** An object that is out of reach looks absent, and a write may neither make nor leave one. */
async function guardObject(
  view: View,
  kind: Kind,
  { cluster, path, verb }: ResourceCall,
): Promise<ResourceCall['permit']> {
  const reach = new Reach(view, kind, verb)
  const stored = path.name && (await readStored(view.registry.store, kind, { ...path, cluster }))
  if (stored && !reach.sees(stored)) throw errors.notFound(path)
  return (object, old) => {
    const isCovered = (by: Reach, one: KubeObject) => by.covers(addressOf(cluster, one), () => one.metadata.labels)
    const isAllowed =
      isCovered(reach, object) && (old ? isCovered(reach, old) : isCovered(new Reach(view, kind, 'create'), object))
    return isAllowed
      ? Promise.resolve()
      : Promise.reject(errors.forbidden(path, 'the accepted claim does not cover the object'))
  }
}

async function serveObjects(view: View, exchange: Exchange, workspace: string, path: ResourcePath, verb: string) {
  const isAcross = workspace === ALL_WORKSPACES
  const registry = isAcross ? await acrossConsumers(view) : view.registry
  const cluster = isAcross ? workspace : await resolveWorkspace(registry.store, workspace)
  const kind = cluster && (await registry.catalog.findKind(cluster, path.group, path.resource))
  if (!kind) throw isAcross ? errors.noSuchRoute() : outOfReach(view, path, verb)
  const reach = new Reach(view, kind, verb)
  if (!isAcross && !(await isOpen(view, reach, kind, cluster))) throw outOfReach(view, path, verb)

  const call: ResourceCall = { cluster, path, verb, only: (stored) => reach.sees(stored) }
  if (!isAcross) call.permit = await guardObject(view, kind, call)
  const serve = (through: Exchange) => serveResource({ registry, actions: [] }, through, call)
  if (verb !== 'watch') return serve(exchange)
  return watchWhileUnchanged(exchange, { consumers: view.consumers, topic: reach.topic, cluster }, serve)
}

async function isOpen({ registry }: View, reach: Reach, kind: Kind, cluster: string): Promise<boolean> {
  if (reach.extendsTo(cluster) || kind !== apiBindingKind) return reach.extendsTo(cluster)
  for await (const page of list(registry.store, { cluster, api: storageApi(kind) })) {
    if (page.some((stored) => reach.sees(stored))) return true
  }
  return false
}

export const providerEndpoint =
  (options: ProviderOptions): Service =>
  async (exchange, [home = '', name = '', clusters, workspace, ...rest]) => {
    const { store } = options.registry
    const path = parseResourcePath(rest)
    const verb = path ? verbOf(exchange.request.method, path, exchange.query) : 'get'
    const cluster = await resolveWorkspace(store, home)
    await exchange.session.require(cluster, { ...CONTENT, verb, name })

    const found = cluster && (await readStored(store, apiExportKind, { cluster, namespace: '', name }))
    if (!found) throw errors.notFound({ ...CONTENT, name })
    if (clusters !== 'clusters' || !workspace) throw errors.noSuchRoute()
    await exchange.turn.take(cluster, verb)
    const view = { ...options, cluster, export: found.object }
    if (path) return serveObjects(view, exchange, workspace, path, verb)
    return serveDescription({ registry: await acrossConsumers(view), actions: [] }, exchange, ALL_WORKSPACES, rest)
  }
