import type { Shape } from '../../apis/cellplane/syncer-protocol.js'
import { formatPath } from '../runtime/body-limits.js'
import { getOwn, isObject } from '../runtime/json.js'

/** Whether `path` is one of `paths`, or lies below one. */
export function isCovered(path: string, paths: readonly string[]): boolean {
  return paths.some((known) => path.startsWith(known) && /^$|^[.[]/.test(path.slice(known.length)))
}

/** Removes, in place, the fields that the shape does not have, and gives their paths. */
export function removeLacking(value: unknown, shape: Shape | undefined, steps: (string | number)[] = []): string[] {
  if (!shape) return []
  if (Array.isArray(value)) return value.flatMap((item, i) => removeLacking(item, shape.items, [...steps, i]))
  if (!isObject(value) || (!shape.fields && !shape.values)) return []
  return Object.entries(value).flatMap(([key, inner]) => {
    const known = shape.values ?? getOwn(shape.fields, key)
    if (known || inner === undefined) return removeLacking(inner, known, [...steps, key])
    delete value[key]
    return formatPath([...steps, key])
  })
}
