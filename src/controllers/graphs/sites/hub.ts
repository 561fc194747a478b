import { splitApiVersion, type KubeObject } from '../../../../apis/meta.js'
import { fromStorage, storageApi, type Api } from '../../../registry/api.js'
import { AuthorClient } from '../../../registry/author-client.js'
import { ADMIN_GROUP } from '../../../registry/authority.js'
import { GraphError } from '../faults.js'
import type { ObjectType, Query } from '../compile/resource.js'
import type { Located, Reach, Site } from './site.js'

/** The instance's own workspace, with its author's rights. */
export class HubSite implements Site {
  readonly #apis = new Map<string, Promise<Api | undefined>>()

  constructor(
    private readonly reach: Reach,
    readonly mark: Site['mark'] = {},
  ) {}

  async apiOf(type: ObjectType): Promise<Api> {
    const api = await this.#served(type)
    if (!api) throw new GraphError(`the workspace has no kind ${type.kind} in ${type.apiVersion}`)
    return api
  }

  async isNamespaced(type: ObjectType): Promise<boolean> {
    return (await this.apiOf(type)).kind.namespaced
  }

  async read(type: ObjectType, { namespace, name, selector }: Query): Promise<KubeObject[]> {
    const { attention, author, cluster } = this.reach
    const api = await this.apiOf(type)
    attention.watch(api.kind, { cluster, namespace, name })
    if (selector) return author.list(api, { namespace, selector })
    const found = await author.get(api, { namespace, name: name ?? '' })
    return found ? [found] : []
  }

  /** Needs no right, so that an instance can see its objects go while the roles around it are being deleted. */
  async find({ namespace = '', name, ...type }: Located): Promise<KubeObject | undefined> {
    const { attention, client, cluster } = this.reach
    const api = (await this.#served(type)) ?? (await this.#inOtherVersion(type))
    if (!api) return undefined
    attention.watch(api.kind, { cluster, namespace, name })
    const stored = await client.get(api.kind, { cluster, namespace, name })
    return stored && fromStorage(api, stored)
  }

  async apply(object: KubeObject): Promise<KubeObject> {
    return this.reach.author.apply(await this.apiOf(object), { ...object })
  }

  async delete(existing: KubeObject): Promise<void> {
    const api = (await this.#served(existing)) ?? (await this.#inOtherVersion(existing))
    const { metadata } = existing
    const options = { preconditions: { uid: metadata.uid }, propagationPolicy: 'Background' } as const
    if (api) await this.reach.author.delete(api, metadata, options)
  }

  #served({ apiVersion, kind }: ObjectType): Promise<Api | undefined> {
    const api = this.#apis.get(`${apiVersion}/${kind}`) ?? this.reach.author.find({ apiVersion, kind })
    this.#apis.set(`${apiVersion}/${kind}`, api)
    return api
  }

  async #inOtherVersion(type: ObjectType): Promise<Api | undefined> {
    const { group } = splitApiVersion(type.apiVersion)
    const kinds = await this.reach.client.registry.catalog.kindsIn(this.reach.cluster)
    const kind = kinds.find((it) => it.group === group && it.kind === type.kind && !it.access)
    return kind && storageApi(kind)
  }
}

/** For canonical Secrets alone, whose names the hub derives and whose namespace is the hub's. */
export function canonicalSite(reach: Reach): Site {
  const hub = { name: 'system:cellplane:hub', groups: [ADMIN_GROUP] }
  const author = new AuthorClient(reach.client.registry, reach.cluster, hub, 'cellplane-graphs')
  return new HubSite({ ...reach, author }, { isCanonical: true })
}
