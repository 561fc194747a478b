import { messageOf } from '../src/runtime/errors.js'
import type { Logger } from '../src/runtime/log.js'

/** Logs a trouble when it begins, changes or ends, however often it is met in between. */
export class TroubleLog {
  readonly #current = new Map<string, string>()
  #muted = false

  constructor(private readonly log: Logger) {}

  /** `activity` reads like `watching namespaces`. Without an error, it works. */
  note(activity: string, error?: unknown): void {
    if (this.#muted) return
    if (error === undefined) {
      if (this.#current.delete(activity)) this.log.info(`${activity} works again`)
      return
    }
    const message = messageOf(error)
    if (this.#current.get(activity) !== message) this.log.warn(`${activity} fails`, { error: message })
    this.#current.set(activity, message)
  }

  /** Requests that are cut by stopping are no trouble. */
  mute(): void {
    this.#muted = true
  }
}
