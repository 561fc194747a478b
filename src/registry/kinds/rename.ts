import type { JsonObject } from '../../runtime/json.js'

/** Field names in one version, and what they are called in another. */
export type Renames = Readonly<Record<string, string>>

export const reversed = (renames: Renames): Renames =>
  Object.fromEntries(Object.entries(renames).map(([from, to]) => [to, from]))

/** Moves fields to their new names, in place. */
export function rename<T extends object>(object: T, renames: Renames): T {
  const fields = object as JsonObject
  for (const [from, to] of Object.entries(renames)) {
    if (fields[from] !== undefined) fields[to] = fields[from]
    delete fields[from]
  }
  return object
}
