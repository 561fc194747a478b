import type { Schema, ValidationRule } from '../../../../schemas/schema.js'
import { hasReason } from '../../../runtime/errors.js'
import { invalid, type FieldError } from '../../../runtime/field-errors.js'
import { clone } from '../../../runtime/json.js'
import { pruneUnknown, structuralSchema, validateStructure } from '../../structural/index.js'
import { Pace } from '../../structural/pace.js'
import { MOST_ERRORS, NO_FIELD } from '../../structural/place.js'
import { isResourceMetadata, memberSchema } from '../../structural/schema.js'
import { keywordErrors, unsupportedErrors } from './schema-keywords.js'
import { allNodes, childNodes, type SchemaNode } from './schema-nodes.js'
import { ruleCompileErrors, ruleFieldErrors } from './schema-rules.js'
import { structureErrors } from './schema-structure.js'

/** With a status subresource, the root may say nothing that ties `status` to other fields. */
const ALLOWED_BESIDE_STATUS =
  'Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example XPreserveUnknownFields XValidations'

function rootErrors(root: Schema, path: string): FieldError[] {
  const allowed = ALLOWED_BESIDE_STATUS.toLowerCase().split(' ')
  const stray = Object.entries(root).filter(
    ([key]) => !allowed.includes(key.toLowerCase().replace(/-(kubernetes)?/g, '')),
  )
  const demand = `only [${ALLOWED_BESIDE_STATUS}] fields are allowed at the root of the schema if the status subresource is enabled`
  return stray.length > 0 ? [invalid(path, Object.fromEntries(stray), demand)] : []
}

interface RuleAt {
  rule: ValidationRule
  node: SchemaNode
  path: string
}

const rulesOf = (nodes: SchemaNode[]): RuleAt[] =>
  nodes.flatMap((node) =>
    (node.schema['x-kubernetes-validations'] ?? []).map((rule, i) => ({
      rule,
      node,
      path: `${node.path}.x-kubernetes-validations[${i}]`,
    })),
  )

/** The nodes that objects are going to be checked against, so that what is compiled here serves for them too. */
function effectiveNodes(root: Schema, path: string): SchemaNode[] {
  const nodes: SchemaNode[] = [{ schema: structuralSchema(root), path, role: 'root' }]
  for (const node of nodes) {
    for (const child of childNodes(node)) {
      const schema = isResourceMetadata(node.schema, child.name ?? '')
        ? memberSchema(node.schema, 'metadata')
        : child.schema
      if (schema && !child.nested) nodes.push({ ...child, schema })
    }
  }
  return nodes
}

async function defaultErrors({ schema, path: parent }: SchemaNode): Promise<FieldError[]> {
  if (schema.default === undefined) return []
  const path = `${parent}.default`
  try {
    const unknown = pruneUnknown({ default: clone(schema.default) }, { properties: { default: schema } })
    if (unknown.length > 0) return [invalid(path, schema.default, 'must not have unknown fields')]
  } catch (error) {
    if (hasReason(error, 'BadRequest')) return [invalid(path, schema.default, error.message)]
    throw error
  }
  const found = await validateStructure(schema.default, schema)
  const below = (field: string) => (field === NO_FIELD ? '' : field.startsWith('[') ? field : `.${field}`)
  return found.map((error) => ({ ...error, field: path + below(error.field) }))
}

/** Everything that keeps a definition's `openAPIV3Schema` from being used. Each stage relies on those before it. */
export async function validateSchema(root: Schema, path: string, hasStatus: boolean): Promise<FieldError[]> {
  const pace = new Pace()
  const found = hasStatus ? rootErrors(root, path) : []
  async function check<T>(items: T[], errorsOf: (item: T) => FieldError[] | Promise<FieldError[]>): Promise<void> {
    for (const item of items) {
      if (found.length >= MOST_ERRORS) return
      if (pace.isDue) await pace.pause()
      found.push(...(await errorsOf(item)).slice(0, MOST_ERRORS))
    }
  }
  const declared = allNodes(root, path)
  const isSupported = declared.every((node) => unsupportedErrors(node).length === 0)
  await check(declared, isSupported ? structureErrors : unsupportedErrors)
  await check(declared, keywordErrors)
  if (found.length > 0) return found

  const effective = effectiveNodes(root, path)
  const rules = rulesOf(effective)
  await check(rules, ({ rule, node, path }) => ruleFieldErrors(rule, node.schema, path))
  if (found.length === 0) await check(rules, ({ rule, node, path }) => ruleCompileErrors(rule, node, path))
  if (found.length === 0) await check(effective, defaultErrors)
  return found
}
