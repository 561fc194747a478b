/** What a syncer's dry runs say about the fields of a body. A cluster can drop a field that its schema has. */
import type { FieldFinding, OrderBody, Shape } from '../../apis/cellplane/syncer-protocol.js'
import { getOwn, isObject } from '../runtime/json.js'

type Finding = Pick<FieldFinding, 'droppedFields' | 'verifiedFields'>

/** `dropped` names each place, and `unverified` each field once, with `[]` for the items of a list. */
export function judgeFields({ object, defaulted }: OrderBody, shape: Shape | undefined, finding?: Finding) {
  const [knownDropped, verified] = [new Set(finding?.droppedFields), new Set(finding?.verifiedFields)]
  const neutral = new Set(defaulted)
  const dropped: string[] = []
  const unverified = new Set<string>()

  function visit(value: unknown, shape: Shape | undefined, path: string, pattern: string): void {
    if (value === undefined || value === null || value === '' || neutral.has(path)) return
    if (knownDropped.has(pattern)) dropped.push(path)
    else if (Array.isArray(value))
      value.forEach((item, i) => visit(item, shape?.items, `${path}[${i}]`, `${pattern}[]`))
    else if (isObject(value) && !shape?.values) {
      for (const [key, inner] of Object.entries(value)) {
        visit(inner, getOwn(shape?.fields, key), `${path}.${key}`, `${pattern}.${key}`)
      }
    } else if (!verified.has(pattern)) unverified.add(pattern)
  }

  const { apiVersion, kind, metadata, ...content } = object
  for (const [key, value] of Object.entries(content)) visit(value, getOwn(shape?.fields, key), key, key)
  return { dropped, unverified: [...unverified].sort() }
}
