/**
 * Finds targets of which no two share a cell. With one or two types of cell that is a matching, and the answer is
 * exact. With more it is NP-hard: matchings prune a search, which gives up after a fixed amount of work.
 */
import type { Candidate } from './model.js'
import { cellOf } from './rules.js'

const WORK_LIMIT = 3_000_000

interface Option {
  candidate: Candidate
  /** A number for its cell of each type. */
  cells: number[]
}

const fitsWith = (a: Option) => (b: Option) => a.cells.every((cell, type) => cell !== b.cells[type])

/** Of the targets that are in the same cells, only the first can be of use. */
function optionsOf(candidates: readonly Candidate[], types: readonly string[]): Option[] {
  const numbers = new Map<string, number>()
  const numberOf = (name: string) => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1
  const options = new Map<string, Option>()
  for (const candidate of candidates) {
    const cells = types.map((type) => numberOf(`${type}.${cellOf(candidate, type)}`))
    if (!options.has(cells.join())) options.set(cells.join(), { candidate, cells })
  }
  return [...options.values()]
}

function greedily(options: readonly Option[], wanted: number): Option[] {
  const taken: Option[] = []
  for (const option of options) if (taken.length < wanted && taken.every(fitsWith(option))) taken.push(option)
  return taken
}

class Search {
  #work = 0
  readonly #pairs: [number, number][]

  constructor(typeCount: number) {
    const types = [...Array(typeCount).keys()]
    this.#pairs = types.flatMap((a) => types.slice(a + 1).map((b): [number, number] => [a, b]))
  }

  /** How many options can differ in both of two types, counting no further than `most`. */
  #matching(options: readonly Option[], [a, b]: [number, number], most: number): number {
    const edges = new Map<number, number[]>()
    for (const { cells } of options) {
      const [from = 0, to = 0] = [cells[a], cells[b]]
      if (!edges.get(from)?.push(to)) edges.set(from, [to])
    }
    this.#work += options.length
    const partners = new Map<number, number>()
    const match = (from: number, seen: Set<number>): boolean => {
      for (const to of edges.get(from) ?? []) {
        this.#work++
        if (seen.has(to)) continue
        seen.add(to)
        const partner = partners.get(to)
        if (partner !== undefined && !match(partner, seen)) continue
        partners.set(to, from)
        return true
      }
      return false
    }
    for (const from of edges.keys()) if (partners.size < most) match(from, new Set())
    return partners.size
  }

  /** No set is larger than this. */
  bound(options: readonly Option[], most: number): number {
    return this.#pairs.reduce((least, pair) => this.#matching(options, pair, least), most)
  }

  /** The earliest set of exactly `count` options. */
  find(options: readonly Option[], count: number): Option[] | undefined {
    const quick = greedily(options, count)
    if (quick.length === count) return quick
    for (const [i, option] of options.entries()) {
      const isSpent = this.#pairs.length > 1 && this.#work > WORK_LIMIT
      if (isSpent || this.bound(options.slice(i), count) < count) return undefined
      const rest = this.find(options.slice(i + 1).filter(fitsWith(option)), count - 1)
      if (rest) return [option, ...rest]
    }
    return undefined
  }
}

/** As many as can be had, up to `wanted`, preferring those that come first. */
export function spread(candidates: readonly Candidate[], types: readonly string[], wanted: number): Candidate[] {
  if (types.length === 0) return candidates.slice(0, wanted)
  const options = optionsOf(candidates, types)
  let best = greedily(options, wanted)
  if (types.length > 1 && best.length < wanted) {
    const search = new Search(types.length)
    const most = search.bound(options, wanted)
    // Two types always reach the bound. More are led up to it, so that work which runs out still leaves a good set.
    for (let count = types.length === 2 ? most : best.length + 1; count <= most; count++) {
      const found = search.find(options, count)
      if (!found) break
      best = found
    }
  }
  return best.map(({ candidate }) => candidate)
}

/** The type of a cell that both are in. */
export const sharedType = (types: readonly string[], a: Candidate, b: Candidate): string | undefined =>
  types.find((type) => cellOf(a, type) === cellOf(b, type))
