import type { KubeObject, LabelSelector } from '../../apis/meta.js'
import { errors, hasReason } from '../runtime/errors.js'
import { clone } from '../runtime/json.js'
import { pathSegmentProblems } from '../runtime/names.js'
import { matchesSelector } from '../runtime/selectors.js'
import { findApi, fromStorage, subjectOf, type Api } from './api.js'
import { ADMINS_NAMESPACES, isOnSecrets, partiesOf, READ_VERBS, type User } from './authority.js'
import { remove, type DeleteOptions } from './deleting.js'
import { standardBindings, standardRoles } from './kinds/rbac/standard.js'
import { list } from './listing.js'
import { patch } from './patching.js'
import { readStored, type ObjectRequest, type Registry } from './registry.js'

/** An object of a workspace. The namespace counts only for a namespaced kind. */
interface Named {
  namespace?: string
  name: string
}

/** The roles and bindings that all workspaces share are not in the store. */
const standardObject = ({ apiVersion, kind }: Api, name: string): KubeObject | undefined =>
  [...standardRoles([]), ...standardBindings].find(
    (it) => it.metadata.name === name && it.kind === kind.kind && it.apiVersion === apiVersion,
  )

/**
 * How a controller acts in one workspace for a user, such as `authorOf(object)`. Each call needs the rights, and passes
 * the admission, of that user's own request at that moment, or throws Forbidden. Objects are in the `Api`'s version.
 * What reads give is shared, so nobody may alter it.
 */
export class AuthorClient {
  constructor(
    readonly registry: Registry,
    readonly cluster: string,
    readonly user: User,
    private readonly manager: string,
  ) {}

  /** What the workspace serves under this type, if anything. For a kind at hand, use `storageApi`. */
  async find(type: { apiVersion: string; kind: string }): Promise<Api | undefined> {
    const { catalog } = this.registry
    const among = (kinds: typeof catalog.common) =>
      kinds
        .filter(({ kind, access, createOnly }) => kind === type.kind && access !== 'hidden' && !createOnly)
        .map((kind) => findApi(kind, type.apiVersion))
        .find((api) => api && !api.version.unserved)
    return among(catalog.common) ?? among(await catalog.kindsIn(this.cluster))
  }

  /** Throws Forbidden, naming who lacks the right. */
  async require(verb: string, api: Api, { namespace, name }: Partial<Named>, subresource?: string): Promise<void> {
    for (const party of partiesOf(this.user)) {
      const right = this.#right(verb, api, { namespace, name }, subresource)
      if (await this.registry.authority.allows(party, this.cluster, right)) continue
      const resource = subresource ? `${right.resource}/${subresource}` : right.resource
      const where = right.namespace ? `in the namespace "${right.namespace}"` : 'at the cluster scope'
      const what = `resource "${resource}" in API group "${api.group}" ${where}`
      throw errors.forbidden(subjectOf(api, name), `User ${JSON.stringify(party.name)} cannot ${verb} ${what}`)
    }
  }

  async get<T extends KubeObject = KubeObject>(api: Api, named: Named): Promise<T | undefined> {
    const request = await this.#request('get', api, named)
    const stored = await readStored(this.registry.store, api.kind, request)
    return (stored ? fromStorage(api, stored.object) : standardObject(api, named.name)) as T | undefined
  }

  /** With no namespace: in all of them, less the admins' Secrets unless the user may list those. */
  async list<T extends KubeObject = KubeObject>(
    api: Api,
    { namespace, selector = {} }: { namespace?: string; selector?: LabelSelector } = {},
  ): Promise<T[]> {
    const { cluster, registry } = this
    const request = await this.#request('list', api, { namespace, name: '' })
    const closed = new Set<string>()
    for (const reserved of ADMINS_NAMESPACES) {
      const right = this.#right('list', api, { namespace: reserved })
      if (namespace || !isOnSecrets(right)) break
      if (!(await registry.authority.allows(this.user, cluster, right))) closed.add(reserved)
    }
    const objects: T[] = []
    for await (const page of list(registry.store, { api, cluster, namespace: request.namespace })) {
      for (const stored of page) {
        if (closed.has(stored.address.namespace) || !matchesSelector(selector, stored.labels)) continue
        objects.push(fromStorage(api, stored.object) as T)
      }
    }
    return objects
  }

  /** A server-side apply, which writes nothing if nothing changes. Unknown fields are refused. */
  async apply<T extends KubeObject = KubeObject>(
    api: Api,
    configuration: Pick<KubeObject, 'metadata'> & Record<string, unknown>,
    { force = true, manager = this.manager, dryRun = false } = {},
  ): Promise<T> {
    const { metadata } = configuration
    const request = await this.#request('patch', api, metadata)
    request.permit = async (_object, old) => {
      if (!old) await this.require('create', api, metadata)
    }
    const body = { ...clone(configuration), apiVersion: api.apiVersion, kind: api.kind.kind }
    const options = { manager, dryRun, fieldValidation: 'Strict' } as const
    const { stored } = await patch(this.registry, request, { type: 'apply', body, force }, options)
    return fromStorage(api, stored.object) as T
  }

  /** Whether the object is gone, rather than held by a finalizer. An absent one is. */
  async delete(api: Api, named: Named, options: Omit<DeleteOptions, 'byHub'> = {}): Promise<boolean> {
    try {
      return (await remove(this.registry, await this.#request('delete', api, named), options)).gone
    } catch (error) {
      if (hasReason(error, 'NotFound')) return true
      throw error
    }
  }

  #right(verb: string, { group, kind }: Api, { namespace, name }: Partial<Named>, subresource?: string) {
    // A RoleBinding reaches the Namespace that it is in.
    const within = kind.namespaced ? namespace : group === '' && kind.plural === 'namespaces' ? name : ''
    return { verb, group, resource: kind.plural, subresource, namespace: within ?? '', name: name || undefined }
  }

  async #request(verb: string, api: Api, named: Named): Promise<ObjectRequest> {
    const { name } = named
    const namespace = (api.kind.namespaced && named.namespace) || ''
    const [problem] = [name, namespace].flatMap(pathSegmentProblems)
    if (problem) throw errors.badRequest(`the name or the namespace is invalid: ${problem}`)
    if (verb !== 'list' && (!name || (api.kind.namespaced && !namespace))) {
      throw errors.badRequest(`a ${api.kind.kind} needs a ${name ? 'namespace' : 'name'}`)
    }
    await this.require(verb, api, { namespace, name })
    if (!READ_VERBS.includes(verb) && (api.kind.access || standardObject(api, name))) {
      const why = api.kind.access ? `only the hub writes ${api.kind.plural}` : 'all workspaces share it'
      throw errors.forbidden(subjectOf(api, name), why)
    }
    return { api, cluster: this.cluster, namespace, name, caller: this.user }
  }
}
