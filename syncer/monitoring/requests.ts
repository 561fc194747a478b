/** The syncer's requests to hub and cluster, under client-go's names. Its flags fix the hosts. */
import type { Logger } from '../../src/runtime/log.js'
import { getOrAdd, RequestTally, type Reading } from '../../src/runtime/metrics/metric.js'

const DURATION = 'rest_client_request_duration_seconds'

export class ClientMeter {
  readonly #servers = new Map<string, Map<string, RequestTally>>()

  constructor(private readonly log: Logger) {}

  /** Without a code, no answer came. */
  readonly count = (server: string, method: string, path: string, code: number | undefined, ms: number): void => {
    const methods = getOrAdd(this.#servers, server, () => new Map<string, RequestTally>())
    getOrAdd(methods, method, () => new RequestTally()).count(code ?? '<error>', ms / 1000)
    this.log.debug?.('request', { host: new URL(server).host, method, path, code, ms: Math.round(ms) })
  }

  readings(): Reading[] {
    const all = [...this.#servers].flatMap(([server, methods]) =>
      [...methods].map(([method, tally]) => ({ host: new URL(server).host, method, tally })),
    )
    return [
      {
        name: 'rest_client_requests_total',
        help: 'Requests to the hub and the cluster.',
        type: 'counter',
        values: all.flatMap(({ tally, ...labels }) => tally.byCode(labels)),
      },
      {
        name: DURATION,
        help: 'Time until the head of the answer.',
        type: 'histogram',
        values: all.flatMap(({ host, method, tally }) => tally.durations.samples(DURATION, { host, verb: method })),
      },
    ]
  }
}
