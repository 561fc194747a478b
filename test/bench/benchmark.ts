export interface Run {
  /** The share of the full size: 1 for the published figures, 0.1 for their tenth, and less for a smoke run. */
  size: number
  /** How often to measure what is cheap to repeat. A figure is the median. */
  repeats: number
  /** For V8's profiles of the programs under test. */
  nodeFlags: string[]
  /** Tells how far the run has got. */
  note(text: string): void
}

/** One line of a table, by column. */
export type Row = Record<string, string | number>

/** Throws if an answer is wrong. A slow figure is only reported. It stops whatever it started. */
export type Benchmark = (run: Run) => Promise<Row[]>

export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b)
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))]
}

export const median = (values: number[]) => quantile(values, 0.5)

/** Runs `work` for 0 to `count` - 1, with `clients` at a time. */
export async function inParallel(count: number, clients: number, work: (index: number, client: number) => unknown) {
  let next = 0
  const client = async (_: unknown, id: number) => {
    while (next < count) await work(next++, id)
  }
  await Promise.all(Array.from({ length: clients }, client))
}
