/** The status that a definition declares for its instances. */
import type { Schema } from '../../../../schemas/schema.js'
import { isObject, setOwn, type JsonObject } from '../../../runtime/json.js'
import { compileStandalone, type Expression, type Setting } from './expression.js'
import { compileTemplate, type Template } from './template.js'
import { ANYTHING, schemaOf } from './types.js'

export interface Projection {
  /** Each is left out by itself while its data is missing. */
  fields: { keys: string[]; template: Template }[]
  /** Set if they replace the built-in ones. */
  conditions?: Expression[]
  properties: Record<string, Schema>
}

const PATH = 'spec.schema.status'

async function compileFields(tree: JsonObject, above: string[], fields: Projection['fields'], setting: Setting) {
  const properties: Record<string, Schema> = {}
  for (const [key, value] of Object.entries(tree)) {
    const keys = [...above, key]
    const path = [PATH, ...keys].join('.')
    if (isObject(value)) {
      setOwn(properties, key, { type: 'object', properties: await compileFields(value, keys, fields, setting) })
      continue
    }
    const template = await compileTemplate(value, ANYTHING, path, setting)
    const [first] = template.expressions
    if (
      !template.expressions.some(({ uses }) => uses.size > 0) &&
      !setting.faults.found.some((it) => it.field === path)
    ) {
      setting.faults.add(path, 'a status field needs an expression that names a resource or schema')
    }
    fields.push({ keys, template })
    setOwn(properties, key, Array.isArray(value) || !first ? { type: 'array', items: ANYTHING } : schemaOf(first.type))
  }
  return properties
}

async function compileConditions(list: unknown, setting: Setting): Promise<Expression[] | undefined> {
  if (list === undefined) return undefined
  if (!Array.isArray(list)) return setting.faults.add(`${PATH}.conditions`, 'it must be a list of expressions')
  const compiled: Expression[] = []
  for (const [i, text] of list.entries()) {
    compiled.push(await compileStandalone(text, `${PATH}.conditions[${i}]`, { ...setting, dialect: 'conditions' }))
  }
  return compiled
}

/** `state` is the hub's, whatever is declared. */
export async function compileStatus({ state, conditions, ...tree }: JsonObject, setting: Setting): Promise<Projection> {
  const fields: Projection['fields'] = []
  const properties = await compileFields(tree, [], fields, setting)
  return { fields, properties, conditions: await compileConditions(conditions, setting) }
}
