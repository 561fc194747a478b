/** Shapes: schemas cut down to what decides whether an object fits a cluster. */
import type { Shape } from '../apis/cellplane/syncer-protocol.js'
import { getOwn, jsonEqual } from '../src/runtime/json.js'
import type { Schema } from './schema.js'

/** Built-in kinds publish a field's zero value as its default, although it does not satisfy them. */
const hasDefault = (field: Schema | undefined) => Boolean(field?.default) && !jsonEqual(field?.default, {})

/** `within` holds the `properties` of the enclosing schemas: a schema that contains itself is left open there. */
function shapeWithin(schema: Schema, within: readonly unknown[]): Shape {
  const { type, properties, additionalProperties, items, required } = schema
  if (!type || schema['x-kubernetes-int-or-string'] || schema.format === 'int-or-string') return {}
  if (items) return { type, items: shapeWithin(items, within) }
  if (typeof additionalProperties === 'object') return { type, values: shapeWithin(additionalProperties, within) }
  const open = additionalProperties === true || schema['x-kubernetes-preserve-unknown-fields']
  if (!properties || open || within.includes(properties)) return { type }

  const inner = [...within, properties]
  const fields = Object.entries(properties).map(([name, field]) => [name, shapeWithin(field, inner)] as const)
  const needed = required?.filter((name) => !hasDefault(getOwn(properties, name)))
  return { type, fields: Object.fromEntries(fields), ...(needed?.length && { required: needed }) }
}

/** The shape of a whole object. Its metadata is the server's own business, and is left open. */
export function shapeOf(schema: Schema): Shape {
  const shape = shapeWithin(schema, [])
  if (shape.fields) shape.fields.metadata = { type: 'object' }
  return shape
}

const fits = (hub: string, cluster: string) => hub === cluster || (hub === 'integer' && cluster === 'number')

/** Why no object of the hub's shape can be trusted to fit. A field that the cluster lacks is judged per object. */
export function incompatibility(hub: Shape, cluster: Shape, path = ''): string | undefined {
  if (!hub.type || !cluster.type) return undefined
  if (!fits(hub.type, cluster.type)) {
    return `${path || 'the object'} is of type ${hub.type} on the hub and ${cluster.type} on the cluster`
  }
  if (hub.items && cluster.items) return incompatibility(hub.items, cluster.items, `${path}[*]`)
  if (hub.values && cluster.values) return incompatibility(hub.values, cluster.values, `${path}[*]`)
  if (!hub.fields) return undefined

  const pathOf = (name: string) => (path ? `${path}.${name}` : name)
  const lacking = cluster.required?.find((name) => !getOwn(hub.fields, name))
  if (lacking !== undefined) return `the cluster requires ${pathOf(lacking)}, which the hub lacks`
  for (const [name, field] of Object.entries(hub.fields)) {
    const counterpart = getOwn(cluster.fields, name) ?? cluster.values
    const found = counterpart && incompatibility(field, counterpart, pathOf(name))
    if (found) return found
  }
  return undefined
}
