/** The work queues of this process, under client-go's names. Queues that share a name add up. */
import { gauge, getOrAdd, Histogram, samplesBy, type Reading } from './metric.js'

const BUCKETS = [0.001, 0.01, 0.1, 1, 10]

export class QueueMeter {
  adds = 0
  retries = 0
  /** In seconds. */
  readonly work = new Histogram(BUCKETS)
  /** The keys that wait, of each queue that has not been stopped. */
  readonly waiting = new Set<{ size: number }>()
}

const meters = new Map<string, QueueMeter>()

/** The name must come from the source, never from a user. */
export const queueMeter = (name: string): QueueMeter => getOrAdd(meters, name, () => new QueueMeter())

export function queueReadings(): Reading[] {
  const each = (read: (meter: QueueMeter) => number) =>
    samplesBy(
      'name',
      [...meters].map(([name, meter]) => [name, read(meter)]),
    )
  const depths = each(({ waiting }) => [...waiting].reduce((sum, { size }) => sum + size, 0))
  const duration = 'workqueue_work_duration_seconds'
  return [
    gauge('workqueue_depth', 'Keys that wait for their turn.', depths),
    { name: 'workqueue_adds_total', help: 'Keys added.', type: 'counter', values: each(({ adds }) => adds) },
    { name: 'workqueue_retries_total', help: 'Keys that failed.', type: 'counter', values: each((it) => it.retries) },
    {
      name: duration,
      help: 'How long the work on one key took.',
      type: 'histogram',
      values: [...meters].flatMap(([name, { work }]) => work.samples(duration, { name })),
    },
  ]
}
