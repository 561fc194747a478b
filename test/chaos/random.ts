import { createHash } from 'node:crypto'

export type Random = ReturnType<typeof randomFrom>

/** The same seed gives the same choices. Each concurrent party takes a `fork`, so that timing does not mix them up. */
export function randomFrom(seed: string | number) {
  let drawn = 0
  const fraction = () => createHash('sha256').update(`${seed}/${drawn++}`).digest().readUInt32BE() / 2 ** 32
  /** A whole number, both ends included. */
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1))
  return {
    between,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(items: readonly T[]): T => items[between(0, items.length - 1)],
    shuffle: <T>(items: readonly T[]): T[] =>
      items
        .map((item) => ({ item, place: fraction() }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
    fork: (name: string) => randomFrom(`${seed}/${name}`),
  }
}
