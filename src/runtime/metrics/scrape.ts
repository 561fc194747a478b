import type { Metric, Registry } from 'prom-client'
import type { Reading } from './metric.js'
import { queueReadings } from './queues.js'

/** The library's default of 10 ms would keep an idle process busy. */
const LAG_SAMPLE_MS = 250

let ofProcess: Registry | undefined

/** These readings, the queues' and those of the process, in Prometheus' text format. */
export async function scrape(readings: readonly Reading[]): Promise<{ contentType: string; text: string }> {
  const { collectDefaultMetrics, Registry } = await import('prom-client')
  if (!ofProcess) {
    ofProcess = new Registry()
    collectDefaultMetrics({ register: ofProcess, eventLoopMonitoringPrecision: LAG_SAMPLE_MS })
  }
  const registry = Registry.merge([ofProcess])
  for (const reading of [...readings, ...queueReadings()]) {
    registry.registerMetric({ name: reading.name, get: () => reading } as unknown as Metric)
  }
  return { contentType: registry.contentType, text: await registry.metrics() }
}
