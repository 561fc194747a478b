import type { KubeObject } from '../../apis/meta.js'
import { formatPath } from './body-limits.js'
import { getOwn, isObject, jsonEqual } from './json.js'

type Steps = readonly (string | number)[]

function differences(before: unknown, after: unknown, steps: Steps): Steps[] {
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, i) => differences(item, after[i], [...steps, i]))
  }
  if (!isObject(before) || !isObject(after)) return jsonEqual(before, after) ? [] : [steps]
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort()
  return keys.flatMap((key) => differences(getOwn(before, key), getOwn(after, key), [...steps, key]))
}

function contentOf({ metadata: { labels = {}, annotations = {} }, ...rest }: KubeObject) {
  return { ...rest, metadata: { labels, annotations }, status: undefined }
}

/** The paths, never the values, of what a writer has changed between two states of an object. */
export const changedFields = (before: KubeObject, after: KubeObject): string[] =>
  differences(contentOf(before), contentOf(after), []).map(formatPath)
