/** Puts `edge-2` before `edge-10`, and 1.9 before 1.24. */
export const byText = new Intl.Collator('en', { numeric: true }).compare

export const byName = (a: { metadata: { name: string } }, b: typeof a) => byText(a.metadata.name, b.metadata.name)

export const distinct = (texts: (string | undefined)[]) =>
  [...new Set(texts.filter((text) => text !== undefined))].sort(byText)

export type Group<T> = [T, ...T[]]

/** Sorted by key. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): [string, Group<T>][] {
  const groups = new Map<string, Group<T>>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return [...groups].sort(([a], [b]) => byText(a, b))
}

export const counted = (count: number, noun: string) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
