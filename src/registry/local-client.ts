import type { KubeObject, ObjectMeta } from '../../apis/meta.js'
import { hasReason } from '../runtime/errors.js'
import { clone, jsonEqual } from '../runtime/json.js'
import { storageApi } from './api.js'
import { create } from './creating.js'
import { remove, type DeleteOptions } from './deleting.js'
import { prefixOf, type Address, type Scope } from './keys.js'
import type { Kind } from './kind.js'
import { list } from './listing.js'
import { remembering } from './recollection.js'
import { readStored, type Registry } from './registry.js'
import { Stored } from './stored.js'
import { update } from './updating.js'

/** An object to create. The schema's defaults fill in what its spec leaves out. */
export type Draft<T extends KubeObject> = Partial<Omit<T, 'metadata' | 'spec'>> & {
  metadata: ObjectMeta
  spec?: Partial<T['spec']>
}

type Range = Scope & { namePrefix?: string }

export const addressOf = (cluster: string, { metadata }: Pick<KubeObject, 'metadata'>): Address => ({
  cluster,
  namespace: metadata.namespace ?? '',
  name: metadata.name,
})

/**
 * How the hub itself reads and writes: through the same pipeline as any client, in storage versions, with no HTTP in
 * between. Reads are never stale. What they give is shared, so nobody may alter it.
 */
export class LocalClient {
  constructor(
    readonly registry: Registry,
    private readonly manager: string,
  ) {}

  async get<T extends KubeObject>(kind: Kind<T>, address: Address): Promise<T | undefined> {
    return (await readStored(this.registry.store, kind, address))?.object
  }

  /** Decodes nothing before it is asked for, and holds one page at a time. */
  async *scan<T extends KubeObject>(kind: Kind<T>, scope: Range, revision?: number): AsyncGenerator<Stored<T>> {
    const { cluster, namespace, namePrefix } = scope
    const selection = { cluster, namespace, namePrefix, api: storageApi(kind) }
    for await (const page of list(this.registry.store, selection, { revision })) yield* page as Stored<T>[]
  }

  async list<T extends KubeObject>(kind: Kind<T>, scope: Range): Promise<T[]> {
    const objects: T[] = []
    for await (const stored of this.scan(kind, scope)) objects.push(Stored.shared(kind, stored.entry).object)
    return objects
  }

  /** Like `list`, for the few objects that many writes depend on. It tends to give the same array until one changes. */
  recall<T extends KubeObject>(kind: Kind<T>, scope: Scope & { cluster: string }): Promise<readonly T[]> {
    return remembering(this.registry.store, { question: 'all', kind, scope }, () => this.list(kind, scope))
  }

  /** Whether there is any such object. As cheap to repeat as `recall`. */
  has(kind: Kind, scope: Scope & { cluster: string }): Promise<boolean> {
    const read = async () => (await this.registry.store.list(prefixOf(kind, scope), { limit: 1 })).entries.length > 0
    return remembering(this.registry.store, { question: 'any', kind, scope }, read)
  }

  async create<T extends KubeObject>(kind: Kind<T>, cluster: string, draft: Draft<T>): Promise<T> {
    const api = storageApi(kind)
    const body = { apiVersion: api.apiVersion, kind: kind.kind, ...clone(draft) }
    const request = { ...addressOf(cluster, draft), name: '', api }
    return (await create(this.registry, request, body, { manager: this.manager })).object as T
  }

  /** Creates the object unless one of that name exists. */
  async ensure<T extends KubeObject>(kind: Kind<T>, cluster: string, draft: Draft<T>): Promise<void> {
    if (await readStored(this.registry.store, kind, addressOf(cluster, draft))) return
    await ignoring('AlreadyExists', this.create(kind, cluster, draft))
  }

  /** Throws a Conflict if the object has changed since it was read. */
  async update<T extends KubeObject>(kind: Kind<T>, cluster: string, object: T, subresource?: string): Promise<T> {
    const request = { ...addressOf(cluster, object), api: storageApi(kind), subresource }
    return (await update(this.registry, request, clone(object), { manager: this.manager })).stored.object as T
  }

  /**
   * Lets `edit` alter a copy of the object, and writes it if it differs, starting over on a conflict. Gives the object
   * as it then is, or undefined if there is none.
   */
  async change<T extends KubeObject>(
    kind: Kind<T>,
    address: Address,
    edit: (object: T) => void,
    subresource?: string,
  ): Promise<T | undefined> {
    for (;;) {
      const old = await this.get(kind, address)
      if (!old) return undefined
      const next = clone(old)
      edit(next)
      if (jsonEqual(next, old)) return old
      try {
        return await this.update(kind, address.cluster, next, subresource)
      } catch (error) {
        if (!hasReason(error, 'Conflict', 'NotFound')) throw error
      }
    }
  }

  setStatus<T extends KubeObject>(kind: Kind<T>, address: Address, statusOf: (object: T) => T['status']) {
    return this.change(kind, address, (object) => (object.status = statusOf(object)), 'status')
  }

  async removeFinalizer(kind: Kind, address: Address, finalizer: string): Promise<void> {
    await this.change(kind, address, ({ metadata }) => {
      metadata.finalizers = metadata.finalizers?.filter((name) => name !== finalizer)
    })
  }

  /** Whether the object is gone, rather than held by a finalizer. An absent one is. */
  async delete(kind: Kind, address: Address, options: DeleteOptions = {}): Promise<boolean> {
    const request = { ...address, api: storageApi(kind) }
    return (await ignoring('NotFound', remove(this.registry, request, { ...options, byHub: true })))?.gone ?? true
  }
}

async function ignoring<T>(reason: string, attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt
  } catch (error) {
    if (hasReason(error, reason)) return undefined
    throw error
  }
}
