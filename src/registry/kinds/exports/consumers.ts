import type { ApiBinding, AppliedClaim } from '../../../../apis/apis/api-binding.js'
import { isSameClaim, type ResourceSelector } from '../../../../apis/apis/claims.js'
import type { BoundApi } from '../../../../apis/apis/records.js'
import { qualified } from '../../../../apis/meta.js'
import { jsonEqual } from '../../../runtime/json.js'
import { SetMap } from '../../../runtime/set-map.js'
import type { Store } from '../../../storage/store.js'
import { resourceSelectorOf } from './claims.js'

/** One resource, as `<plural>.<group>`, that the export `name` of the workspace `cluster` has or claims. */
export interface Topic {
  cluster: string
  name: string
  resource: string
}

/** What a provider may do with a resource in one workspace. */
export interface Access extends Pick<AppliedClaim, 'identityHash' | 'verbs'> {
  /** The binding that accepted the claim. Unset for a resource of the export itself. */
  binding?: string
  selector?: AppliedClaim['selector']
  resourceSelector?: ResourceSelector
}

type Entry = [key: string, access: Access]
type Listener = (consumer: string | undefined) => void

const keyOf = ({ cluster, name, resource }: Topic) => `${cluster}/${name}/${resource}`

function entriesOfRecord(record: BoundApi | undefined): Entry[] {
  if (!record?.spec.source) return []
  const { cluster, export: name, identityHash } = record.spec.source
  return [[keyOf({ cluster, name, resource: record.metadata.name }), { identityHash, verbs: ['*'] }]]
}

/** A claim ends with the write that takes it back, without waiting for the status to follow. */
function entriesOfBinding(binding: ApiBinding | undefined): Entry[] {
  if (binding?.status?.phase !== 'Bound') return []
  const { spec, status, metadata } = binding
  const { apiExportClusterName: cluster = '', appliedPermissionClaims = [] } = status
  return appliedPermissionClaims.flatMap((claim): Entry[] => {
    const answer = spec.permissionClaims?.find((candidate) => isSameClaim(candidate, claim))
    if (answer?.state !== 'Accepted') return []
    const topic = { cluster, name: spec.reference.export.name, resource: qualified(claim.resource, claim.group) }
    const [{ identityHash, verbs }, { selector }] = [claim, answer]
    const resourceSelector = resourceSelectorOf(binding, claim)
    return [[keyOf(topic), { identityHash, verbs, selector, resourceSelector, binding: metadata.name }]]
  })
}

/** Which workspaces each provider can reach, and how far. */
export class Consumers {
  /** Nothing is known of changes before this revision. */
  knownSince = 0
  readonly #access = new Map<string, Map<string, Access[]>>()
  readonly #changedAt = new Map<string, number>()
  readonly #definitions = new Map<string, string>()
  readonly #listeners = new SetMap<Listener>()

  constructor(private readonly store: Store) {}

  /** By the id of the consumer's workspace. */
  of(topic: Topic): ReadonlyMap<string, readonly Access[]> {
    return this.#access.get(keyOf(topic)) ?? new Map()
  }

  /** Whether the objects that could be seen at this revision are still the ones that can. */
  isUnchangedSince(topic: Topic, revision: number): boolean {
    return revision >= (this.#changedAt.get(keyOf(topic)) ?? this.knownSince)
  }

  /** Tells when objects that exist come into view or leave it, in one workspace or, being redefined, in all. */
  onChange(topic: Topic, listener: Listener): () => void {
    this.#listeners.set(keyOf(topic), listener, true)
    return () => this.#listeners.set(keyOf(topic), listener, false)
  }

  seeRecord(cluster: string, old: BoundApi | undefined, record: BoundApi | undefined): void {
    const [before, after] = [entriesOfRecord(old), entriesOfRecord(record)]
    // A workspace that binds for the first time has no objects yet.
    this.#replace(cluster, before, after, old !== undefined)
    const [key, definition] = [after[0]?.[0], record?.spec.source?.definition]
    if (!key || !definition || definition === old?.spec.source?.definition) return
    if ((this.#definitions.get(key) ?? definition) !== definition) this.#announce(key, undefined)
    this.#definitions.set(key, definition)
  }

  seeBinding(cluster: string, old: ApiBinding | undefined, binding: ApiBinding | undefined): void {
    this.#replace(cluster, entriesOfBinding(old), entriesOfBinding(binding), true)
  }

  #replace(cluster: string, before: Entry[], after: Entry[], mayHaveObjects: boolean): void {
    const beyond = (entries: Entry[], others: Entry[]) => entries.filter((a) => !others.some((b) => jsonEqual(a, b)))
    const [gone, come] = [beyond(before, after), beyond(after, before)]
    for (const [key, access] of gone) this.#edit(key, cluster, (all) => all.filter((one) => !jsonEqual(one, access)))
    for (const [key, access] of come) this.#edit(key, cluster, (all) => [...all, access])
    if (mayHaveObjects) for (const [key] of [...gone, ...come]) this.#announce(key, cluster)
  }

  #edit(key: string, cluster: string, edit: (all: Access[]) => Access[]): void {
    const byCluster = this.#access.get(key) ?? new Map<string, Access[]>()
    const all = edit(byCluster.get(cluster) ?? [])
    if (all.length > 0) byCluster.set(cluster, all)
    else byCluster.delete(cluster)
    if (byCluster.size > 0) this.#access.set(key, byCluster)
    else this.#access.delete(key)
  }

  #announce(key: string, consumer: string | undefined): void {
    if (this.knownSince === 0) return
    for (const listener of [...this.#listeners.get(key)]) listener(consumer)
    this.store.revision().then(
      (revision) => this.#changedAt.set(key, revision),
      () => this.#changedAt.set(key, Infinity),
    )
  }
}
