import { informerTimings, type InformerTimings } from '../src/runtime/informer.js'

export interface Timings extends InformerTimings {
  /** How often discovery is read when nothing suggests a change. */
  discoveryMs: number
  /** How long a watch may fail before the hub is told. */
  patienceMs: number
  /** The longest pause between two attempts at a copy that is refused, contested or in someone else's way. */
  maxAttemptMs: number
  /** The pause between two writes of one mirror. It doubles, up to the longest, while its source keeps changing. */
  firstMirrorMs: number
  maxMirrorMs: number
}

export const defaultTimings: Timings = {
  ...informerTimings,
  discoveryMs: 30_000,
  patienceMs: 15_000,
  maxAttemptMs: 10_000,
  firstMirrorMs: 200,
  maxMirrorMs: 10_000,
}
