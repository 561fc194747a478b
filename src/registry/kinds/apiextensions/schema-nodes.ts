import type { Schema } from '../../../../schemas/schema.js'
import { formatCheck } from '../../../runtime/formats.js'
import { isObject } from '../../../runtime/json.js'
import type { Crd } from './definition.js'

/** One schema within a definition's schema. */
export interface SchemaNode {
  schema: Schema
  path: string
  /** How its parent holds it. */
  role: 'root' | 'property' | 'values' | 'items' | 'alternative'
  parent?: SchemaNode
  /** The name of a property. */
  name?: string
  /** It lies within `allOf`, `anyOf`, `oneOf` or `not`, where values are constrained but have no structure. */
  nested?: boolean
}

export function childNodes(parent: SchemaNode): SchemaNode[] {
  const { schema, path } = parent
  const children: SchemaNode[] = []
  function add(child: unknown, step: string, role: SchemaNode['role'], name?: string): void {
    const nested = parent.nested === true || role === 'alternative'
    if (isObject(child)) children.push({ schema: child, path: `${path}.${step}`, role, parent, name, nested })
  }
  for (const [name, child] of Object.entries(schema.properties ?? {}))
    add(child, `properties[${name}]`, 'property', name)
  add(schema.additionalProperties, 'additionalProperties', 'values')
  add(schema.items, 'items', 'items')
  for (const key of ['allOf', 'anyOf', 'oneOf'] as const)
    schema[key]?.forEach((child, i) => add(child, `${key}[${i}]`, 'alternative'))
  add(schema.not, 'not', 'alternative')
  return children
}

/** Every node, parents first. */
export function allNodes(schema: Schema, path: string): SchemaNode[] {
  const nodes: SchemaNode[] = [{ schema, path, role: 'root' }]
  for (const node of nodes) for (const child of childNodes(node)) nodes.push(child)
  return nodes
}

/** The node, its parent, and so on up to the root. */
export const lineageOf = (node: SchemaNode): SchemaNode[] => (node.parent ? [node, ...lineageOf(node.parent)] : [node])

/** The formats of strings that mean nothing to the server. */
export function unknownFormats({ spec }: Crd): string[] {
  const nodes = (spec.versions ?? []).flatMap(({ schema }) => allNodes(schema?.openAPIV3Schema ?? {}, ''))
  const formats = nodes.flatMap(({ schema: { type, format } }) => (type === 'string' && format ? [format] : []))
  return [...new Set(formats)].filter((format) => !formatCheck(format))
}
