import type { KubeObject } from '../../apis/meta.js'
import type { Store } from '../storage/store.js'
import type { Api } from './api.js'
import type { Authority, User } from './authority.js'
import type { Catalog } from './catalog.js'
import { keyOf, type Address } from './keys.js'
import type { Kind } from './kind.js'
import { Stored } from './stored.js'

/** What every verb works with. */
export interface Registry {
  store: Store
  catalog: Catalog
  authority: Authority
  admission: readonly Admission[]
}

/** One object, or one subresource of it, in the version that the caller speaks. */
export interface ObjectRequest extends Address {
  api: Api
  subresource?: string
  /** Unset for the hub's own writes. */
  caller?: User
  /** The part of authorization that depends on what a write turns out to do. Refuses by throwing. */
  permit?: (object: KubeObject, old: KubeObject | undefined) => Promise<void>
}

export interface WriteOptions {
  manager: string
  dryRun?: boolean
  /** What an unknown or repeated field does. Default: Warn. */
  fieldValidation?: 'Ignore' | 'Warn' | 'Strict'
  /** The paths of keys that the request's body repeated. */
  duplicates?: readonly string[]
  /** Takes the warnings for a client. Unset for the hub's own writes, which are spared the work of finding them. */
  warn?: (warning: string) => void
}

export interface Attempt {
  registry: Registry
  request: ObjectRequest
  /** In the storage version. */
  object: KubeObject
  /** What an update replaces. Shared: nobody may alter it. */
  old?: KubeObject
  /** Unset for the hub's own writes. */
  caller?: User
  dryRun?: boolean
}

/** Rules that look beyond the object itself. Each refuses by throwing an ApiError. */
export interface Admission {
  /** Sees each valid create and update, of subresources and by the hub too. It may set things on the object. */
  check?(attempt: Attempt): Promise<void> | void
  /** Wraps the storing of each create and update by a client, dry runs too, for rules that must hold until it is done. */
  around?<T>(attempt: Attempt, save: () => Promise<T>): Promise<T>
  /** Sees each valid write by a client to a main resource, and says what the client should know. */
  warnings?(attempt: Attempt): Promise<string[]> | string[]
  /** Sees the start of each deletion by a client, and says what it affects. */
  deletionWarnings?(attempt: Attempt): Promise<string[]>
  /** Sees the start of each deletion, and gives the finalizers that must hold the object. */
  finalizers?(attempt: Attempt): Promise<string[]>
}

export async function readStored<T extends KubeObject>(
  store: Store,
  kind: Kind<T>,
  address: Address,
): Promise<Stored<T> | undefined> {
  const entry = await store.get(keyOf(kind, address))
  return entry && Stored.shared(kind, entry)
}
