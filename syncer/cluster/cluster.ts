import { splitApiVersion, type KubeObject } from '../../apis/meta.js'
import { hasCode, type ApiClient } from '../../src/runtime/client.js'
import { ApiError } from '../../src/runtime/errors.js'
import { jsonAsYaml } from '../../src/runtime/json.js'
import { apiPath, type Endpoint } from '../negotiation/discovery.js'
import { summarize, type Copy } from './copy.js'
import { FIELD_MANAGER } from './ownership.js'

/** Where an object is on the cluster. */
export interface Address {
  endpoint: Endpoint
  namespace: string
  name: string
}

export const NAMESPACES: Endpoint = { apiVersion: 'v1', resource: 'namespaces', kind: 'Namespace', namespaced: false }

const CLAIMS: Endpoint = {
  apiVersion: 'v1',
  resource: 'persistentvolumeclaims',
  kind: 'PersistentVolumeClaim',
  namespaced: true,
}

export const namespaceAddress = (name: string): Address => ({ endpoint: NAMESPACES, namespace: '', name })

/** No object has it, so an apply that names it creates one or fails with a conflict. */
const NO_RESOURCE_VERSION = '1'

/** Without a namespace: across all of them. */
export function collectionPath({ apiVersion, resource, namespaced }: Endpoint, namespace?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''
  return `${apiPath(apiVersion)}${scope}/${resource}`
}

const pathOf = ({ endpoint, namespace, name }: Address) =>
  `${collectionPath(endpoint, namespace)}/${encodeURIComponent(name)}`

/** A 404 that names no object is about the path: the version is gone, or a proxy has answered. */
export const isUnservedPath = (error: unknown): boolean => hasCode(error, 404) && !error.details?.name

export async function readClusterUID(client: ApiClient): Promise<string> {
  const path = pathOf(namespaceAddress('kube-system'))
  const uid = (await client.request<Partial<KubeObject> | undefined>('GET', path))?.metadata?.uid
  if (!uid) throw new Error('the namespace kube-system has no UID')
  return uid
}

/** The one cluster that this syncer serves. Nothing is written to another that comes to answer at its address. */
export class Cluster {
  /** Rises whenever the API server may have changed, so that what was learned about it no longer counts. */
  epoch = 0
  /** Set while another cluster answers in its place. */
  impostor?: string
  #confirmed?: Promise<void>

  constructor(
    readonly client: ApiClient,
    readonly uid: string,
  ) {}

  noteChange(): void {
    this.epoch++
    this.#confirmed = undefined
  }

  /** Asks once after each change. */
  confirmIdentity(): Promise<void> {
    return (this.#confirmed ??= this.#checkIdentity().catch((error: unknown) => {
      this.#confirmed = undefined
      throw error
    }))
  }

  async #checkIdentity(): Promise<void> {
    const uid = await readClusterUID(this.client)
    const complaint = `another cluster answers at this address: its kube-system has the UID ${uid}, not ${this.uid}`
    this.impostor = uid === this.uid ? undefined : complaint
    if (this.impostor) throw new Error(this.impostor)
  }

  /** A fresh read. Undefined only if the cluster says that this very object does not exist. */
  async readWhole(address: Address): Promise<KubeObject | undefined> {
    await this.confirmIdentity()
    try {
      return await this.client.request<KubeObject>('GET', pathOf(address))
    } catch (error) {
      if (hasCode(error, 404) && !isUnservedPath(error)) return undefined
      throw error
    }
  }

  async read(address: Address): Promise<Copy | undefined> {
    const object = await this.readWhole(address)
    return object && summarize(object, address.endpoint)
  }

  /** A fresh list. */
  async claimsIn(namespace: string): Promise<KubeObject[]> {
    return (await this.client.list(collectionPath(CLAIMS, namespace))).items
  }

  async apply(address: Address, object: KubeObject, dryRun?: 'All'): Promise<KubeObject> {
    try {
      return await this.client.request('PATCH', pathOf(address), {
        body: jsonAsYaml(object),
        contentType: 'application/apply-patch+yaml',
        query: { fieldManager: FIELD_MANAGER, force: true, dryRun },
      })
    } catch (error) {
      throw withReason(error, address.endpoint)
    }
  }

  /** Fails with 409 if the name is taken. Where the reply shows no apply of ours, one has to follow. */
  async create(address: Address, object: KubeObject): Promise<KubeObject> {
    try {
      const metadata = { ...object.metadata, resourceVersion: NO_RESOURCE_VERSION }
      return await this.apply(address, { ...object, metadata })
    } catch (error) {
      // So answer the Services of old clusters.
      if (!hasCode(error, 500) || !error.message.includes('resourceVersion should not be set')) throw error
      const request = { body: object, query: { fieldManager: FIELD_MANAGER } }
      return this.client.request('POST', collectionPath(address.endpoint, address.namespace), request)
    }
  }

  /** A merge patch. With a `uid` or a `resourceVersion` in it, it fails on any other object or state. */
  patchMetadata(address: Address, metadata: object): Promise<KubeObject> {
    return this.client.request('PATCH', pathOf(address), {
      body: { metadata },
      contentType: 'application/merge-patch+json',
      query: { fieldManager: FIELD_MANAGER },
    })
  }

  /** Does nothing to a successor under the same name. */
  async delete(
    address: Address,
    uid: string,
    options: { orphan?: boolean; gracePeriodSeconds?: number } = {},
  ): Promise<void> {
    const { orphan, gracePeriodSeconds } = options
    const propagationPolicy = orphan ? 'Orphan' : 'Background'
    const body = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      preconditions: { uid },
      propagationPolicy,
      gracePeriodSeconds,
    }
    try {
      await this.client.text('DELETE', pathOf(address), { body })
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error
    }
  }
}

/** A cluster gives no reason when an apply is forbidden for want of the verb `create`. */
function withReason(error: unknown, { apiVersion, resource }: Endpoint): unknown {
  if (!hasCode(error, 403) || !error.message.trimEnd().endsWith('forbidden:')) return error
  const reason = `the syncer cannot create resource "${resource}" in API group "${splitApiVersion(apiVersion).group}"`
  return new ApiError(error.code, error.reason, `${error.message.trimEnd()} ${reason}`, error.details)
}
