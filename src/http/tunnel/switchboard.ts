import { randomUUID } from 'node:crypto'
import type { Socket } from 'node:net'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { errors } from '../../runtime/errors.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Peers } from './peers.js'

/** Gives a connection on which the target's syncer awaits one request. It is all that callers know of tunnels. */
export interface Dialer {
  dial(target: TargetRef, signal: AbortSignal): Promise<Socket>
}

const PATIENCE_MS = 10_000

type Announce = (id: string) => void

interface Caller {
  id: string
  connect(this: void, socket: Socket): void
}

/** Joins callers with the syncers that are connected to this process. Both are kept by their target's UID. */
export class Switchboard implements Dialer {
  readonly #lines = new SetMap<Announce>()
  readonly #callers = new SetMap<Caller>()

  /** No caller waits for longer than a target may be silent. */
  constructor(
    private readonly silenceMs: number,
    readonly peers?: Peers,
  ) {}

  async dial(target: TargetRef, signal: AbortSignal): Promise<Socket> {
    const id = randomUUID()
    const answered = this.#await(target, id, signal)
    // If the store is away, a syncer on this replica can still answer.
    const published = this.peers?.publish(target.uid, id).catch(() => undefined)
    return answered.finally(() => void published?.then((withdraw) => withdraw?.()))
  }

  /** Waits for a syncer that is just reconnecting. */
  #await({ name, uid }: TargetRef, id: string, signal: AbortSignal): Promise<Socket> {
    return new Promise((resolve, reject) => {
      const stopWaiting = () => {
        this.#callers.set(uid, caller, false)
        clearTimeout(timer)
        signal.removeEventListener('abort', giveUp)
      }
      const giveUp = () => {
        stopWaiting()
        reject(errors.unavailable(`the syncer of the target ${name} does not answer`))
      }
      const connect = (socket: Socket) => {
        stopWaiting()
        resolve(socket)
      }
      const caller = { id, connect }
      const timer = setTimeout(giveUp, Math.min(this.silenceMs, PATIENCE_MS))
      if (signal.aborted) return giveUp()
      signal.addEventListener('abort', giveUp)
      this.#callers.set(uid, caller, true)
      // A line that is dead may look open for a while, beside its successor.
      for (const announce of this.#lines.get(uid)) announce(caller.id)
    })
  }

  /** Tells of the target's calls, those that already wait included, until the signal aborts. */
  listen(targetUID: string, announce: Announce, signal: AbortSignal): void {
    if (signal.aborted) return
    this.#lines.set(targetUID, announce, true)
    signal.addEventListener('abort', () => this.#lines.set(targetUID, announce, false))
    for (const { id } of this.#callers.get(targetUID)) announce(id)
  }

  /** Undefined for another target's call, and for one that is answered or given up. */
  callerOf(targetUID: string, id: string): Caller | undefined {
    return [...this.#callers.get(targetUID)].find((caller) => caller.id === id)
  }
}
