/** What makes a schema structural: every field has a type, and alternatives only constrain values. */
import type { Schema } from '../../../../schemas/schema.js'
import { forbidden, invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { getOwn, jsonEqual } from '../../../runtime/json.js'
import { regExpProblem } from '../../../runtime/regexp.js'
import { collect } from '../../validation/checks.js'
import { mustBe } from './schema-keywords.js'
import { childNodes, type SchemaNode } from './schema-nodes.js'

const EMBEDDED = 'x-kubernetes-embedded-resource'
const PRESERVE = 'x-kubernetes-preserve-unknown-fields'
const INT_OR_STRING = 'x-kubernetes-int-or-string'

const PLACES: Partial<Record<SchemaNode['role'], string>> = { root: 'at the root', items: 'for specified array items' }

/** The keywords that an alternative must not use, by the word for their being unset. */
const STRUCTURAL_KEYWORDS = Object.entries({
  empty: ['type', 'title', 'description', 'x-kubernetes-list-map-keys', 'x-kubernetes-validations'],
  undefined: ['additionalProperties', 'default', 'x-kubernetes-list-type', 'x-kubernetes-map-type'],
  false: ['nullable', PRESERVE, EMBEDDED, INT_OR_STRING],
})

export function structureErrors(node: SchemaNode): FieldError[] {
  const { schema, path } = node
  const problem = schema.pattern === undefined ? undefined : regExpProblem(schema.pattern)
  return collect(
    problem !== undefined &&
      invalid(`${path}.pattern`, schema.pattern, `must be a valid regular expression, but isn't: ${problem}`),
    node.nested ? nestedErrors(node) : typeErrors(node),
    !node.nested && (node.role === 'root' || schema[EMBEDDED]) && resourceErrors(node),
    node.role === 'root' && undeclaredErrors(node, node),
  )
}

function typeErrors({ schema, path, role }: SchemaNode): FieldError[] {
  const { type, [EMBEDDED]: isEmbedded, [INT_OR_STRING]: isIntOrString, [PRESERVE]: preserves } = schema
  return collect(
    type === 'array' && !schema.items && required(`${path}.items`, 'must be specified'),
    isIntOrString &&
      ([EMBEDDED, PRESERVE] as const)
        .filter((key) => schema[key])
        .map((key) => invalid(`${path}.${key}`, true, `must be false if ${INT_OR_STRING} is true`)),
    isEmbedded && mustBe(type, 'object', `${path}.type`, `if ${EMBEDDED} is true`),
    !type &&
      !isEmbedded &&
      !isIntOrString &&
      !preserves &&
      required(`${path}.type`, `must not be empty ${PLACES[role] ?? 'for specified object fields'}`),
    role === 'root' && type && mustBe(type, 'object', `${path}.type`, 'at the root'),
    isEmbedded &&
      !preserves &&
      !schema.properties &&
      required(`${path}.properties`, `must not be empty if ${EMBEDDED} is true without ${PRESERVE}`),
  )
}

function resourceErrors({ schema, path, role }: SchemaNode): FieldError[] {
  const { metadata } = schema.properties ?? {}
  const where = role === 'root' ? 'at the root' : `if ${EMBEDDED} is set`
  return collect(
    schema.additionalProperties !== undefined && forbidden(`${path}.additionalProperties`, `must not be used ${where}`),
    Object.entries({ apiVersion: 'string', kind: 'string', metadata: 'object' }).flatMap(([name, wanted]) => {
      const { type = '' } = schema.properties?.[name] ?? { type: wanted }
      return type === wanted ? [] : [invalid(`${path}.properties[${name}].type`, type, `must be ${wanted}`)]
    }),
    role === 'root' &&
      metadata &&
      saysMoreThanNames(metadata) &&
      forbidden(
        `${path}.properties[metadata]`,
        'must not specify anything other than name and generateName, but metadata is implicitly specified',
      ),
  )
}

function saysMoreThanNames({ type, default: fallback, properties = {}, ...others }: Schema): boolean {
  return (
    Object.keys(others).length > 0 || Object.keys(properties).some((name) => name !== 'name' && name !== 'generateName')
  )
}

function nestedErrors({ schema, path, parent }: SchemaNode): FieldError[] {
  // The one use of types in alternatives that is allowed spells out what int-or-string means.
  const siblings = parent?.schema.anyOf
  if (siblings?.includes(schema) && jsonEqual(siblings, [{ type: 'integer' }, { type: 'string' }])) return []
  return collect(
    STRUCTURAL_KEYWORDS.flatMap(([unset, keys]) =>
      keys
        .filter((key) => key in schema)
        .map((key) => forbidden(`${path}.${key}`, `must be ${unset} to be structural`)),
    ),
    schema.properties?.metadata &&
      forbidden(`${path}.properties[metadata]`, 'must not be specified in a nested context'),
  )
}

/** The fields that the root's alternatives mention, and that its structure lacks. */
function undeclaredErrors(node: SchemaNode, declared: Pick<SchemaNode, 'schema' | 'path'>): FieldError[] {
  return childNodes(node).flatMap((child) => {
    const { role, name = '', nested } = child
    if (!nested || role === 'values') return []
    if (role === 'alternative') return undeclaredErrors(child, declared)
    const schema = role === 'items' ? declared.schema.items : getOwn(declared.schema.properties, name)
    const path = declared.path + child.path.slice(node.path.length)
    return schema
      ? undeclaredErrors(child, { schema, path })
      : [required(path, `because it is defined in ${child.path}`)]
  })
}
