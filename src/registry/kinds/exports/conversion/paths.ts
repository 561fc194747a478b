import type { Schema } from '../../../../../schemas/schema.js'
import { getOwn, isObject, setOwn, valueAt, type JsonObject } from '../../../../runtime/json.js'

const ANYTHING: Schema = { 'x-kubernetes-preserve-unknown-fields': true }

/** Without the optional leading dot. */
export const plainPath = (path: string): string => path.replace(/^\./, '')

export const keysOf = (path: string): string[] => plainPath(path).split('.')

export const isWithin = (path: string, outer: string): boolean =>
  path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`)

/** Undefined if the schema would prune what is there. */
export function schemaAt(root: Schema, keys: readonly string[]): Schema | undefined {
  let schema: Schema | undefined = root
  for (const key of keys) {
    if (!schema || (schema.type && schema.type !== 'object')) return undefined
    const { properties, additionalProperties: others }: Schema = schema
    const open: Schema | undefined = schema['x-kubernetes-preserve-unknown-fields'] ? ANYTHING : undefined
    schema = getOwn(properties, key) ?? (typeof others === 'object' ? others : open)
  }
  return schema
}

/** Makes the objects on the way. Without a value it removes what is there, and makes nothing. */
export function setAt(root: object, keys: readonly string[], value: unknown): void {
  const last = keys.at(-1) ?? ''
  if (value === undefined) {
    const parent = valueAt(root, keys.slice(0, -1))
    if (isObject(parent)) delete parent[last]
    return
  }
  let parent = root as JsonObject
  for (const key of keys.slice(0, -1)) {
    const found = getOwn(parent, key)
    const child = isObject(found) ? found : {}
    setOwn(parent, key, child)
    parent = child
  }
  setOwn(parent, last, value)
}
