/** A JSON value with expressions in it, checked against the schema of what it is to become. */
import type { Schema } from '../../../../schemas/schema.js'
import { formatType } from '../../../runtime/cel/types.js'
import { isObject, setOwn, type JsonObject } from '../../../runtime/json.js'
import { compileText, hasExpression, plainOf, type Bindings, type Expression, type Setting } from './expression.js'
import { ANYTHING, fits, isTakenBy, schemaAt } from './types.js'

export interface Template<T = unknown> {
  expressions: Expression[]
  /** Gives a value of the caller's own. Throws as an Expression does. */
  render(bindings: Bindings): Promise<T>
}

type Render = (bindings: Bindings) => unknown

function jsonTypeOf(value: unknown): Schema['type'] {
  if (Array.isArray(value)) return 'array'
  return Number.isInteger(value) ? 'integer' : (typeof value as Schema['type'])
}

class Compiler {
  readonly expressions: Expression[] = []

  constructor(private readonly setting: Setting) {}

  async value(value: unknown, schema: Schema, path: string): Promise<Render> {
    if (typeof value === 'string' && hasExpression(value)) return this.#text(value, schema, path)
    if (value !== null && !isTakenBy(schema, jsonTypeOf(value))) {
      this.setting.faults.add(path, `the field takes ${schema.type}, and is given ${jsonTypeOf(value)}`)
    } else if (Array.isArray(value)) return this.#list(value, schema, path)
    else if (isObject(value)) return this.#object(value, schema, path)
    return ({ meter }) => {
      meter.charge(typeof value === 'string' ? value.length + 32 : 32)
      return value
    }
  }

  async #text(text: string, schema: Schema, path: string): Promise<Render> {
    const { faults, meter } = this.setting
    const expression = await compileText(text, path, this.setting)
    this.expressions.push(expression)
    if (!(await meter.run(() => fits(expression.type, schema)))) {
      const given = formatType(expression.type)
      const advice = given === 'bytes' ? ': use base64.encode() or string()' : ''
      faults.add(path, `the expression gives ${given}, which does not fit this ${schema.type ?? 'JSON'} field${advice}`)
    }
    return async (bindings) => {
      const result = await expression.evaluate(bindings)
      return bindings.meter.run(() => plainOf(result, bindings.meter))
    }
  }

  async #list(list: unknown[], { items = ANYTHING }: Schema, path: string): Promise<Render> {
    const renders: Render[] = []
    for (const [i, item] of list.entries()) renders.push(await this.value(item, items, `${path}[${i}]`))
    return async (bindings) => {
      bindings.meter.charge(32)
      const result: unknown[] = []
      for (const render of renders) result.push(await render(bindings))
      return result.filter((item) => item !== undefined)
    }
  }

  async #object(object: JsonObject, schema: Schema, path: string): Promise<Render> {
    const renders = new Map<string, Render>()
    for (const [key, member] of Object.entries(object)) {
      if (member === undefined) continue
      const wanted = schemaAt(schema, key) ?? this.setting.faults.add(`${path}.${key}`, `unknown field "${key}"`)
      renders.set(key, await this.value(member, wanted ?? ANYTHING, `${path}.${key}`))
    }
    return async (bindings) => {
      bindings.meter.charge(32)
      const result: JsonObject = {}
      for (const [key, render] of renders) {
        bindings.meter.charge(key.length)
        setOwn(result, key, await render(bindings))
      }
      return result
    }
  }
}

export async function compileTemplate<T>(value: unknown, schema: Schema, path: string, setting: Setting) {
  const compiler = new Compiler(setting)
  const render = await compiler.value(value, schema, path)
  const template: Template<T> = {
    expressions: compiler.expressions,
    render: async (bindings) => (await render(bindings)) as T,
  }
  return template
}
