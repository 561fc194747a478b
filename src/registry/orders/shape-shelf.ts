import { createHash } from 'node:crypto'
import type { Shape } from '../../../apis/cellplane/syncer-protocol.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { clusterShapeKind } from '../kinds/own/delivery.js'
import { syncTargetKind } from '../kinds/own/sync-target.js'
import type { LocalClient } from '../local-client.js'
import { canonicalJson } from '../../runtime/json.js'

export const hashOfShape = (shape: Shape): string =>
  createHash('sha256').update(canonicalJson(shape)).digest('hex').slice(0, 32)

export const shapesOf = (target: SyncTarget | undefined): string[] =>
  target?.status?.syncedResources?.flatMap(({ schemaHash }) => schemaHash ?? []) ?? []

/** The ClusterShapes of each workspace, which its targets share. A shape stays for as long as a target names it. */
export class ShapeShelf {
  readonly #turns = new Map<string, Promise<unknown>>()

  constructor(private readonly client: LocalClient) {}

  /** Stores the shapes and then lets `refer` name them, with no collection in between. */
  async add(cluster: string, shapes: readonly Shape[], refer: () => Promise<unknown>): Promise<void> {
    if (shapes.length === 0) return void (await refer())
    await this.#inTurn(cluster, async () => {
      let isNew = false
      try {
        for (const spec of shapes) {
          const name = hashOfShape(spec)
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

  collect(cluster: string): Promise<void> {
    return this.#inTurn(cluster, () => this.#dropUnused(cluster))
  }

  async #dropUnused(cluster: string): Promise<void> {
    const { client } = this
    const used = new Set((await client.list(syncTargetKind, { cluster })).flatMap(shapesOf))
    for await (const { address } of client.scan(clusterShapeKind, { cluster })) {
      if (!used.has(address.name)) await client.delete(clusterShapeKind, address)
    }
  }

  async #inTurn(cluster: string, work: () => Promise<void>): Promise<void> {
    const turn = (this.#turns.get(cluster) ?? Promise.resolve()).then(work, work)
    this.#turns.set(cluster, turn)
    try {
      await turn
    } finally {
      if (this.#turns.get(cluster) === turn) this.#turns.delete(cluster)
    }
  }
}
