import { hash } from 'node:crypto'
import type { Shape } from '../../../apis/cellplane/syncer-protocol.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { sharingOf } from '../../storage/etcd/shared.js'
import type { Address } from '../keys.js'
import { clusterShapeKind } from '../kinds/own/delivery.js'
import { syncTargetKind } from '../kinds/own/sync-target.js'
import type { LocalClient } from '../local-client.js'
import { canonicalJson } from '../../runtime/json.js'

const MOST_KNOWN = 1000

/** By the digest of a shape as it was sent. Clusters of one release send the same, and sorting a shape's keys is slow. */
const knownHashes = new Map<string, string>()

export function hashOfShape(shape: Shape): string {
  const sent = hash('sha256', JSON.stringify(shape))
  const known = knownHashes.get(sent) ?? hash('sha256', canonicalJson(shape)).slice(0, 32)
  if (knownHashes.size >= MOST_KNOWN) knownHashes.clear()
  knownHashes.set(sent, known)
  return known
}

export const shapesOf = (target: SyncTarget | undefined): string[] =>
  target?.status?.syncedResources?.flatMap(({ schemaHash }) => schemaHash ?? []) ?? []

/** The ClusterShapes of each workspace, which its targets share. A shape stays for as long as a target names it. */
export class ShapeShelf {
  readonly #turns = new Map<string, Promise<unknown>>()

  constructor(private readonly client: LocalClient) {}

  /** Stores the shapes, which are by hash, and then lets `refer` name them, with no collection in between. */
  async add(cluster: string, shapes: ReadonlyMap<string, Shape>, refer: () => Promise<unknown>): Promise<void> {
    if (shapes.size === 0) return void (await refer())
    await this.#inTurn(cluster, async () => {
      let isNew = false
      try {
        for (const [name, spec] of shapes) {
          if (await this.client.get(clusterShapeKind, { cluster, namespace: '', name })) continue
          isNew = true
          await this.client.create(clusterShapeKind, cluster, { metadata: { name }, spec })
        }
        await refer()
      } finally {
        if (isNew) await this.#dropUnused(cluster)
      }
    })
  }

  /** `leader` is the controller's own client, which can no longer write once another replica leads. */
  async collect(cluster: string, leader: LocalClient): Promise<void> {
    // What a running `add` leaves unused, it drops itself.
    if ((await this.#unused(cluster)).length > 0) await this.#inTurn(cluster, () => this.#dropUnused(cluster, leader))
  }

  async #dropUnused(cluster: string, client = this.client): Promise<void> {
    for (const address of await this.#unused(cluster)) await client.delete(clusterShapeKind, address)
  }

  async #unused(cluster: string): Promise<Address[]> {
    const unused: Address[] = []
    const { client } = this
    const used = new Set((await client.list(syncTargetKind, { cluster })).flatMap(shapesOf))
    for await (const { address } of client.scan(clusterShapeKind, { cluster })) {
      if (!used.has(address.name)) unused.push(address)
    }
    return unused
  }

  async #inTurn(cluster: string, work: () => Promise<void>): Promise<void> {
    const sharing = sharingOf(this.client.registry.store)
    const run = sharing ? () => sharing.exclusively(`shapes/${cluster}`, work) : work
    const turn = (this.#turns.get(cluster) ?? Promise.resolve()).then(run, run)
    this.#turns.set(cluster, turn)
    try {
      await turn
    } finally {
      if (this.#turns.get(cluster) === turn) this.#turns.delete(cluster)
    }
  }
}
