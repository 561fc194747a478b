import { MIRRORED_RESOURCES } from '../../apis/cellplane/mirror.js'
import type { HeldOrder } from '../orders/book.js'
import type { SideJob, SideJobContext } from '../side-job.js'
import { Lineage, rootOf } from './lineage.js'
import { Reflector } from './reflector.js'

const makesPods = ({ spec, resource: { group, resource } }: HeldOrder): boolean =>
  Boolean(spec.identityHash) || group === 'apps' || group === 'batch' || resource === 'pods'

/** Shows on the hub the Pods, Jobs and Events that belong to copies. Watches none before a copy could have them. */
export class Mirrors implements SideJob {
  readonly #lineage: Lineage
  readonly #reflectors = new Map<string, Reflector>()
  #stopped = false

  constructor(private readonly context: SideJobContext) {
    this.#lineage = new Lineage(context.watches, context.book, {
      changed: (sighting) => this.#reflectors.get(sighting.resource)?.look(sighting),
      listed: () => this.revisit(),
    })
  }

  noteOrder(next: HeldOrder | undefined, previous: HeldOrder | undefined): void {
    this.#lineage.noteOrder(next, previous)
    if (!next || !rootOf(next) || this.#stopped) return
    for (const resource of MIRRORED_RESOURCES) {
      if (this.#reflectors.has(resource) || (resource !== 'events' && !makesPods(next))) continue
      const reflector = new Reflector({ ...this.context, lineage: this.#lineage }, resource)
      this.#reflectors.set(resource, reflector)
      reflector.lookAtMirrors()
    }
  }

  revisit(): void {
    for (const reflector of this.#reflectors.values()) reflector.lookAtMirrors()
    this.#lineage.tellAll()
  }

  async stop(): Promise<void> {
    this.#stopped = true
    await Promise.all([...this.#reflectors.values()].map((reflector) => reflector.stop()))
  }
}
