import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 20

/** Cuts long work into slices, between which other requests are served. */
export class Pace {
  private sliceStart = performance.now()
  private earlierMs = 0

  get spentMs(): number {
    return this.earlierMs + performance.now() - this.sliceStart
  }

  get isDue(): boolean {
    return performance.now() - this.sliceStart > SLICE_MS
  }

  async pause(): Promise<void> {
    this.earlierMs = this.spentMs
    await setImmediate()
    this.sliceStart = performance.now()
  }
}
