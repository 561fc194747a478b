type Rank = readonly (number | string)[]

function compare(a: Rank, b: Rank): number {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return (a[i] ?? 0) < (b[i] ?? 0) ? -1 : 1
  return 0
}

/** Sorts by the first part of the rank in which two items differ, lowest first. */
export function rankedBy<T>(items: Iterable<T>, rankOf: (item: T) => Rank): T[] {
  return [...items]
    .map((item) => ({ item, rank: rankOf(item) }))
    .sort((a, b) => compare(a.rank, b.rank))
    .map(({ item }) => item)
}

/** A quick, well-mixed number for a text, to break ties evenly and always the same way. */
export function tieBreak(text: string): number {
  let hash = 0x811c9dc5
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193)
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return (hash ^ (hash >>> 16)) >>> 0
}
