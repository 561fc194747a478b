const AT_ONCE = 16

/** Like Promise.all, but nothing is still under way when it fails. */
export async function settled<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work)
  return Promise.all(work)
}

/** A few side by side. A failure ends the work with its batch. */
export async function inBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  for (let i = 0; i < items.length; i += AT_ONCE)
    results.push(...(await settled(items.slice(i, i + AT_ONCE).map(work))))
  return results
}
