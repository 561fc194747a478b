/** The values that `preserve` keeps in an annotation while an object is in a version that has no field for them. */
import { PRESERVE_PREFIX } from '../../../../../apis/apis/api-conversion.js'
import type { KubeObject } from '../../../../../apis/meta.js'
import { isObject } from '../../../../runtime/json.js'
import { parsedAnnotation, setAnnotation } from '../riders.js'
import { isWithin } from './paths.js'

export type Preserved = [path: string, value: unknown][]

export function preservedFor({ metadata }: KubeObject, version: string): Preserved {
  const values = parsedAnnotation(metadata, PRESERVE_PREFIX + version)
  return isObject(values) ? Object.entries(values) : []
}

export function preserveFor({ metadata }: KubeObject, version: string, values: Preserved): void {
  const sorted = values.toSorted(([a], [b]) => (a < b ? -1 : 1))
  setAnnotation(metadata, PRESERVE_PREFIX + version, values.length > 0 ? Object.fromEntries(sorted) : undefined)
}

export const versionsPreservedIn = ({ metadata }: KubeObject): string[] =>
  Object.keys(metadata?.annotations ?? {})
    .filter((name) => name.startsWith(PRESERVE_PREFIX))
    .map((name) => name.slice(PRESERVE_PREFIX.length))

export const isOfStatus = (path: string): boolean => isWithin(path, 'status')

/** Gives `to` the preserved parts of the status that `from` has, in place of its own. */
export function carryStatus(from: KubeObject, to: KubeObject): void {
  for (const version of new Set([...versionsPreservedIn(from), ...versionsPreservedIn(to)])) {
    preserveFor(to, version, [
      ...preservedFor(to, version).filter(([path]) => !isOfStatus(path)),
      ...preservedFor(from, version).filter(([path]) => isOfStatus(path)),
    ])
  }
}
