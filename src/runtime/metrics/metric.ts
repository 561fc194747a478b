/** Plain numbers that cost next to nothing to keep. Prometheus' library is needed only to publish them. */

export type Labels = Record<string, string>

export interface Sample {
  /** Where it is not the metric's own. */
  metricName?: string
  labels: Labels
  value: number
}

/** A metric as it stands at one scrape. */
export interface Reading {
  name: string
  help: string
  type: 'counter' | 'gauge' | 'histogram'
  values: Sample[]
}

export function gauge(name: string, help: string, values: number | Sample[]): Reading {
  return { name, help, type: 'gauge', values: typeof values === 'number' ? [{ labels: {}, value: values }] : values }
}

/** One sample for each value of a label. */
export const samplesBy = (label: string, counts: Iterable<[string, number]>): Sample[] =>
  [...counts].map(([key, value]) => ({ labels: { [label]: key }, value }))

/** In seconds. Each of these is a bucket of kube-apiserver's too. */
const REQUEST_BUCKETS = [0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 1, 2, 5, 10, 30, 60]

export class Histogram {
  readonly #counts: Float64Array
  #sum = 0

  constructor(private readonly bounds: readonly number[]) {
    this.#counts = new Float64Array(bounds.length + 1)
  }

  observe(value: number): void {
    let i = 0
    while (value > (this.bounds[i] ?? Infinity)) i++
    ;(this.#counts[i] as number)++
    this.#sum += value
  }

  samples(name: string, labels: Labels = {}): Sample[] {
    let total = 0
    const buckets = [...this.#counts].map((count, i) => ({
      metricName: `${name}_bucket`,
      labels: { ...labels, le: String(this.bounds[i] ?? '+Inf') },
      value: (total += count),
    }))
    const totals = Object.entries({ sum: this.#sum, count: total })
    return [...buckets, ...totals.map(([part, value]) => ({ metricName: `${name}_${part}`, labels, value }))]
  }
}

/** The requests that share all labels but their code. */
export class RequestTally {
  readonly durations = new Histogram(REQUEST_BUCKETS)
  readonly #codes = new Map<number | string, number>()

  count(code: number | string, seconds: number): void {
    this.#codes.set(code, (this.#codes.get(code) ?? 0) + 1)
    this.durations.observe(seconds)
  }

  byCode(labels: Labels): Sample[] {
    return [...this.#codes].map(([code, value]) => ({ labels: { code: String(code), ...labels }, value }))
  }
}

export function getOrAdd<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  let value = map.get(key)
  if (value === undefined) map.set(key, (value = make()))
  return value
}
