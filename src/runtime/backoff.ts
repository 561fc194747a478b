import { setTimeout as sleep } from 'node:timers/promises'

/** Resolves after `ms`, or as soon as the signal aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined)
}

/** Pauses that double up to a cap, each cut by up to half at random so that many clients do not return in step. */
export class Backoff {
  #failures = 0

  constructor(
    private readonly firstMs: number,
    private readonly maxMs: number,
  ) {}

  next(): number {
    return Math.min(this.firstMs * 2 ** this.#failures++, this.maxMs) * (1 - Math.random() / 2)
  }

  reset(): void {
    this.#failures = 0
  }
}
