/** The feeds of one session. A feed lives while the page reads it, so components simply ask for what they show. */
import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Assignment } from '../../apis/cellplane/assignment.js'
import type { Delivery } from '../../apis/cellplane/delivery.js'
import type { Placement } from '../../apis/scheduling/placement.js'
import type { Workspace } from '../../apis/tenancy/workspace.js'
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import { resourcePath } from '../../src/runtime/resource-path.js'
import { Feed, type Snapshot } from './feed.js'

interface Kinds {
  workspaces: Workspace
  synctargets: SyncTarget
  placements: Placement
  assignments: Assignment
  deliveries: Delivery
}

const GROUPS: Record<keyof Kinds, string> = {
  workspaces: 'tenancy.kcp.io',
  synctargets: 'workload.kcp.io',
  placements: 'scheduling.kcp.io',
  assignments: 'cellplane.dev',
  deliveries: 'cellplane.dev',
}

/** A burst of changes is drawn once. */
const DRAW_AFTER_MS = 100

interface Selection {
  namespace?: string
  fields?: Record<string, string>
}

function queryOf(fields: Selection['fields'] = {}): string {
  const terms = Object.entries(fields).map(([name, value]) => `${name}=${value.replace(/[\\,=]/g, '\\$&')}`)
  return terms.length > 0 ? `?fieldSelector=${encodeURIComponent(terms.join(','))}` : ''
}

export class Feeds {
  readonly #open = new Map<string, Feed>()
  readonly #read = new Set<string>()
  #isDue = false

  constructor(
    private readonly token: string,
    private readonly draw: () => void,
  ) {}

  read<K extends keyof Kinds>(workspace: string, plural: K, { namespace, fields }: Selection = {}): Snapshot<Kinds[K]> {
    const collection = resourcePath({ apiVersion: `${GROUPS[plural]}/v1alpha1`, plural }, { namespace })
    const path = `/clusters/${workspace}${collection}${queryOf(fields)}`
    const feed = this.#open.get(path) ?? new Feed(path, this.token, () => this.#drawSoon())
    this.#open.set(path, feed)
    this.#read.add(path)
    return feed.snapshot as Snapshot<Kinds[K]>
  }

  /** Closes the feeds that have not been read since the last call. */
  sweep(): void {
    for (const [path, feed] of this.#open) {
      if (this.#read.has(path)) continue
      feed.close()
      this.#open.delete(path)
    }
    this.#read.clear()
  }

  close(): void {
    for (const feed of this.#open.values()) feed.close()
  }

  get snapshots(): Snapshot<unknown>[] {
    return [...this.#open.values()].map(({ snapshot }) => snapshot)
  }

  #drawSoon(): void {
    if (this.#isDue) return
    this.#isDue = true
    setTimeout(() => {
      this.#isDue = false
      this.draw()
    }, DRAW_AFTER_MS)
  }
}

export const FeedsContext = createContext<Feeds | undefined>(undefined)

export const useFeeds = () => useContext(FeedsContext) as Feeds
