/** A cluster that the hub talks to itself, with the rights of a tenant's kubeconfig. */
import { digestOf } from '../../../../apis/cellplane/lookups.js'
import type { Target } from '../../../../apis/kro/definition.js'
import { APPLY_MANAGER, labels } from '../../../../apis/kro/names.js'
import type { SecretAddress } from '../../../../apis/kro/records.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { storageApi } from '../../../registry/api.js'
import { secretKind, type Secret } from '../../../registry/kinds/core/secret.js'
import { changedFields } from '../../../runtime/changed-fields.js'
import { hasCode, TransportError, type RequestOptions } from '../../../runtime/client.js'
import { ApiError } from '../../../runtime/errors.js'
import { canonicalJson, isObject, valueAt } from '../../../runtime/json.js'
import { pathSegmentProblems } from '../../../runtime/names.js'
import { resourcePath } from '../../../runtime/resource-path.js'
import { formatSelector } from '../../../runtime/selectors.js'
import type { ObjectType, Query } from '../compile/resource.js'
import { GraphError, Pending } from '../faults.js'
import { bounds, checkIdentity, type Connection } from './connections.js'
import type { Located, Reach, Site } from './site.js'

const TIMEOUT_MS = 10_000
const MOST_LISTED = 1000
const MOST_FIELDS_NAMED = 5

interface Served {
  apiVersion: string
  plural: string
  namespaced: boolean
}

/** JSON is YAML, but for a few characters. */
const asYaml = (json: string) =>
  json.replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

class DirectSite implements Site {
  readonly #discovered = new Map<string, Promise<unknown>>()

  constructor(
    private readonly reach: Reach,
    private readonly connection: Connection,
    readonly mark: Site['mark'],
  ) {}

  async isNamespaced(type: ObjectType): Promise<boolean> {
    return (await this.#require(type)).namespaced
  }

  async read(type: ObjectType, { namespace, name = '', selector }: Query): Promise<KubeObject[]> {
    const { connections, attention } = this.reach
    const served = await this.#require(type)
    const path = resourcePath(served, { namespace })
    const query = selector ? { labelSelector: formatSelector(selector) } : { fieldSelector: `metadata.name=${name}` }
    connections.watch(this.connection, { path, query }, attention)
    if (!selector) return [await this.#get(served, { namespace, name })].filter((found) => found !== undefined)
    const list = await this.#call('GET', path, { query: { ...query, limit: MOST_LISTED } })
    if (valueAt(list, ['metadata', 'continue'])) throw new GraphError(`more than ${MOST_LISTED} objects match`)
    const items = valueAt(list, ['items'])
    return (Array.isArray(items) ? items : []).map((item) => ({ ...this.#checked(item), ...type }))
  }

  async find({ namespace, name, ...type }: Located): Promise<KubeObject | undefined> {
    const { connections, attention } = this.reach
    const served = await this.#served(type)
    if (!served) return undefined
    const collection = { path: resourcePath(served, { namespace }), query: { labelSelector: `${labels.owned}=true` } }
    connections.watch(this.connection, collection, attention, name)
    return this.#get(served, { namespace, name })
  }

  async apply(object: KubeObject, existing: KubeObject | undefined): Promise<KubeObject> {
    const { applied } = this.connection
    const json = canonicalJson(object)
    const stateOf = ({ metadata }: KubeObject) => `${digestOf(json)}/${metadata.resourceVersion}`
    if (existing && applied.get(existing.metadata.uid ?? '') === stateOf(existing)) return existing
    const result = this.reach.isPaused ? await this.#unchanged(object, existing) : await this.#send(object)
    if (applied.size >= bounds.objects) applied.clear()
    applied.set(result.metadata.uid ?? '', stateOf(result))
    return result
  }

  async delete(existing: KubeObject): Promise<void> {
    if (this.reach.isPaused) throw this.#withheld('delete', existing)
    const { metadata } = existing
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid: metadata.uid } }
    const path = resourcePath(await this.#require(existing), metadata)
    await this.#call('DELETE', path, { body: { ...body, propagationPolicy: 'Background' } }, { mayBeAbsent: true })
  }

  async #send(object: KubeObject, dryRun?: 'All'): Promise<KubeObject> {
    const answer = await this.#call('PATCH', resourcePath(await this.#require(object), object.metadata), {
      body: asYaml(canonicalJson(object)),
      contentType: 'application/apply-patch+yaml',
      query: { fieldManager: APPLY_MANAGER, force: true, fieldValidation: 'Strict', dryRun },
    })
    return this.#checked(answer)
  }

  /** Gives `existing` if applying would leave it as it is. */
  async #unchanged(object: KubeObject, existing: KubeObject | undefined): Promise<KubeObject> {
    if (!existing) throw this.#withheld('create', object)
    const fields = changedFields(existing, await this.#send(object, 'All'))
    if (fields.length === 0) return existing
    const more = fields.length > MOST_FIELDS_NAMED ? ' and more' : ''
    throw this.#withheld(`change ${fields.slice(0, MOST_FIELDS_NAMED).join(', ')}${more} of`, object)
  }

  #withheld(action: string, { kind, metadata }: KubeObject): Pending {
    return new Pending(`would ${action} ${kind} ${metadata.name} at ${this.connection.host}`)
  }

  async #get(served: Served, place: Pick<Located, 'namespace' | 'name'>): Promise<KubeObject | undefined> {
    const [problem] = [place.name, place.namespace ?? ''].flatMap(pathSegmentProblems)
    if (problem) throw new GraphError(`the name or the namespace is invalid: ${problem}`)
    const found = await this.#call('GET', resourcePath(served, place), {}, { mayBeAbsent: true })
    return found === undefined ? undefined : this.#checked(found)
  }

  #checked(answer: unknown): KubeObject {
    const { host } = this.connection
    if (typeof valueAt(answer, ['metadata', 'name']) !== 'string') {
      throw new TransportError(`the cluster at ${host} answered with no object`)
    }
    checkIdentity(answer as KubeObject, host)
    return answer as KubeObject
  }

  async #served({ apiVersion, kind }: ObjectType): Promise<Served | undefined> {
    if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(apiVersion)) return undefined
    const path = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`
    if (!this.#discovered.has(path)) this.#discovered.set(path, this.#call('GET', path, {}, { mayBeAbsent: true }))
    const resources = valueAt(await this.#discovered.get(path), ['resources'])
    const found = (Array.isArray(resources) ? resources : [])
      .filter(isObject)
      .find((it) => it.kind === kind && !String(it.name).includes('/'))
    return found && { apiVersion, plural: String(found.name), namespaced: found.namespaced === true }
  }

  async #require(type: ObjectType): Promise<Served> {
    const served = await this.#served(type)
    if (served) return served
    throw new TransportError(`the cluster at ${this.connection.host} has no kind ${type.kind} in ${type.apiVersion}`)
  }

  async #call(method: string, path: string, options: RequestOptions, { mayBeAbsent = false } = {}): Promise<unknown> {
    const { client, host } = this.connection
    try {
      return await client.request(method, path, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) })
    } catch (error) {
      if (mayBeAbsent && hasCode(error, 404)) return undefined
      if (!(error instanceof ApiError)) throw error
      throw new ApiError(error.code, error.reason, `the cluster at ${host}: ${error.message}`)
    }
  }
}

export function secretOf(cluster: NonNullable<Target['cluster']>): SecretAddress {
  const [name, namespace] = [cluster.kubeconfigSecretName, cluster.kubeconfigSecretNamespace ?? 'kro-system']
  if (name && namespace && typeof name === 'string' && typeof namespace === 'string') return { namespace, name }
  throw new GraphError("the name and the namespace of a target's kubeconfig Secret must be text")
}

/** The author must be allowed to read the Secret. */
export async function openCluster(reach: Reach, kubeconfig: SecretAddress): Promise<Site> {
  const { attention, author, cluster, connections } = reach
  const label = `the Secret ${kubeconfig.namespace}/${kubeconfig.name}`
  attention.watch(secretKind, { cluster, ...kubeconfig })
  const secret = await author.get<Secret>(storageApi(secretKind), kubeconfig)
  if (!secret) throw new Pending(`${label}, with the cluster's kubeconfig, does not exist`)
  if (!secret.data?.kubeconfig) throw new GraphError(`${label} has no key "kubeconfig"`)
  try {
    const connection = await connections.open(Buffer.from(secret.data.kubeconfig, 'base64').toString(), attention)
    return new DirectSite(reach, connection, { kubeconfig })
  } catch (error) {
    throw error instanceof GraphError ? new GraphError(`${label}: ${error.message}`) : error
  }
}
