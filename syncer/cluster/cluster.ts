import type { KubeObject } from '../../apis/meta.js'
import { hasCode, type ApiClient } from '../../src/runtime/client.js'
import { apiPath, type Endpoint } from '../negotiation/discovery.js'
import { FIELD_MANAGER, summarize, type Copy } from './copy.js'

/** Where an object is on the cluster. */
export interface Address {
  endpoint: Endpoint
  namespace: string
  name: string
}

export const NAMESPACES: Endpoint = { apiVersion: 'v1', resource: 'namespaces', kind: 'Namespace', namespaced: false }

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
  const path = pathOf({ endpoint: NAMESPACES, namespace: '', name: 'kube-system' })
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
  async read(address: Address): Promise<Copy | undefined> {
    await this.confirmIdentity()
    try {
      return summarize(await this.client.request<KubeObject>('GET', pathOf(address)), address.endpoint)
    } catch (error) {
      if (hasCode(error, 404) && !isUnservedPath(error)) return undefined
      throw error
    }
  }

  apply(address: Address, object: KubeObject, dryRun?: 'All'): Promise<KubeObject> {
    return this.client.request('PATCH', pathOf(address), {
      body: asYaml(object),
      contentType: 'application/apply-patch+yaml',
      query: { fieldManager: FIELD_MANAGER, force: true, dryRun },
    })
  }

  /** Does nothing to a successor under the same name. */
  async delete(address: Address, uid: string): Promise<void> {
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid }, propagationPolicy: 'Background' }
    try {
      await this.client.text('DELETE', pathOf(address), { body })
    } catch (error) {
      if (!hasCode(error, 404, 409)) throw error
    }
  }
}

/** JSON is YAML, once the characters that YAML forbids or takes for line breaks are escaped. */
function asYaml(object: KubeObject): string {
  const escape = (found: string) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(object).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape)
}
