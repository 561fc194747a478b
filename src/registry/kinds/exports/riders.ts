/** Annotations that hold, as JSON, what a version has no field for. Anybody may have written them. */
import type { ObjectMeta } from '../../../../apis/meta.js'
import { getOwn } from '../../../runtime/json.js'

/** Deeper JSON is no value of ours, and could exhaust the stack of whatever walks it. */
const DEEPEST = 128

function isShallow(value: unknown, room: number): boolean {
  if (typeof value !== 'object' || value === null) return true
  return room > 0 && Object.values(value).every((member) => isShallow(member, room - 1))
}

export function parsedAnnotation(metadata: ObjectMeta | undefined, name: string): unknown {
  const text = getOwn(metadata?.annotations, name)
  if (text === undefined) return undefined
  try {
    const value: unknown = JSON.parse(text)
    return isShallow(value, DEEPEST) ? value : undefined
  } catch {
    return undefined
  }
}

/** Removes the annotation if there is no value. */
export function setAnnotation(metadata: ObjectMeta | undefined, name: string, value: unknown): void {
  if (!metadata) return
  const { [name]: replaced, ...annotations } = metadata.annotations ?? {}
  if (value !== undefined) annotations[name] = JSON.stringify(value)
  if (Object.keys(annotations).length > 0) metadata.annotations = annotations
  else delete metadata.annotations
}
