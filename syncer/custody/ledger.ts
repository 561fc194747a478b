import { GROUP } from '../../apis/cellplane/names.js'
import { hasCode } from '../../src/runtime/client.js'
import { namespaceAddress } from '../cluster/cluster.js'
import { stampOf } from '../cluster/marks.js'
import { isRefusal, type OrderContext } from '../orders/context.js'

/** Every cluster has it, none lets it be deleted, and no workspace is synced to it. */
const HOME = namespaceAddress('kube-public')

/** A copy that is removed takes its stamp with it. So the stamp of the latest removal is kept where it outlasts all copies. */
export class Ledger {
  #recorded = 0
  #writing: Promise<unknown> = Promise.resolve()

  constructor(private readonly context: Pick<OrderContext, 'cluster' | 'self' | 'troubles'>) {}

  /** By name, so that a target which is added again replaces its predecessor's entry. */
  get #key(): string {
    return `stamps.${GROUP}/${this.context.self.targetKey}`
  }

  /** 0 if this target has no entry. */
  async read(): Promise<number> {
    const { cluster, self } = this.context
    const home = await this.#unlessRefused('reading', cluster.readWhole(HOME))
    const [targetUID, stamp] = home?.metadata.annotations?.[this.#key]?.split('/') ?? []
    return targetUID === self.targetUID ? stampOf({ stamp }) : 0
  }

  /** Removals under one stamp share one write. */
  record(stamp: number): Promise<void> {
    const { cluster, self } = this.context
    const write = async () => {
      if (stamp <= this.#recorded) return
      const annotations = { [this.#key]: `${self.targetUID}/${stamp}` }
      await cluster.confirmIdentity()
      await this.#unlessRefused('annotating', cluster.patchMetadata(HOME, { annotations }))
      this.#recorded = stamp
    }
    return (this.#writing = this.#writing.then(write, write))
  }

  /** A cluster whose policy closes the namespace must still get its deletes. */
  async #unlessRefused<T>(verb: string, request: Promise<T>): Promise<T | undefined> {
    const activity = `${verb} the namespace ${HOME.name}, to notice a hub that is put back from a snapshot,`
    try {
      const answer = await request
      this.context.troubles.note(activity)
      return answer
    } catch (error) {
      if (!hasCode(error, 404) && !isRefusal(error)) throw error
      return void this.context.troubles.note(activity, error)
    }
  }
}
