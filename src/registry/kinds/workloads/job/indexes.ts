/** Reads a list of a Job's indexes, such as `1,3-5`, and says how many it names or what is wrong with it. */
export function countIndexes(text: string, completions: number): { count: number } | { problem: string } {
  let count = 0
  let previous = -1
  for (const fragment of text ? text.split(',') : []) {
    const bounds = fragment.split('-')
    if (bounds.length > 2) {
      return {
        problem: `the fragment ${JSON.stringify(fragment)} violates the requirement that an index interval can have at most two parts separated by '-'`,
      }
    }
    for (const bound of bounds) {
      const index = Number(bound)
      if (!/^\+?\d+$/.test(bound))
        return { problem: `cannot convert string to integer for index: ${JSON.stringify(bound)}` }
      if (index >= completions) return { problem: `too large index: ${JSON.stringify(bound)}` }
      if (index <= previous) return { problem: `non-increasing order, previous: ${previous}, current: ${index}` }
      previous = index
    }
    count += previous - Number(bounds[0]) + 1
  }
  return { count }
}
