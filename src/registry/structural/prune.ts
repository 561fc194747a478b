import type { Schema } from '../../../schemas/schema.js'
import { isObject, type JsonObject } from '../../runtime/json.js'
import { coerceEmbedded } from './embedded.js'
import { isResourceMetadata, memberPath, memberSchema } from './schema.js'

const NOTHING_KNOWN: Schema = {}

/**
 * Removes, in place, the fields that the schema does not name, and gives their paths. A null goes too, unless it is
 * allowed or a default is going to replace it. The object's own metadata is left alone.
 */
export function pruneUnknown(object: unknown, schema: Schema): string[] {
  const unknown: string[] = []
  const embedded: [JsonObject, string][] = []

  function prune(value: unknown, node: Schema, path: string, inPreservedList = false): void {
    const preserves = inPreservedList || node['x-kubernetes-preserve-unknown-fields'] === true
    if (Array.isArray(value)) {
      if (preserves && !node.items) return
      value.forEach((item, i) => isNested(item) && prune(item, node.items ?? NOTHING_KNOWN, `${path}[${i}]`, preserves))
    } else if (isObject(value)) {
      if (path && node['x-kubernetes-embedded-resource']) embedded.push([value, path])
      for (const key of Object.keys(value)) {
        if (!isResourceMetadata(node, key)) pruneMember(value, key, node, path, preserves)
      }
    }
  }

  function pruneMember(parent: JsonObject, key: string, node: Schema, path: string, preserves: boolean): void {
    const value = parent[key]
    const member = memberSchema(node, key)
    if (value === undefined) delete parent[key]
    else if (member && value === null && !member.nullable && member.default === undefined) delete parent[key]
    else if (member || node.additionalProperties !== undefined) {
      if (isNested(value)) prune(value, member ?? NOTHING_KNOWN, memberPath(path, key))
    } else if (!preserves) {
      unknown.push(memberPath(path, key))
      delete parent[key]
    }
  }

  prune(object, schema, '')
  return unknown.sort().concat(embedded.flatMap(([resource, path]) => coerceEmbedded(resource, path)))
}

const isNested = (value: unknown) => typeof value === 'object' && value !== null
