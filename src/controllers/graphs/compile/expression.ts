/** Text with `${…}` in it. */
import { dialects, OMITTED } from '../../../runtime/cel/graph-dialects.js'
import { CelError, compileCel, types, type Program, type Type, type Value } from '../../../runtime/cel/index.js'
import { jsonOf } from '../../../runtime/cel/json-values.js'
import { formatType, isDyn, unwrapped } from '../../../runtime/cel/types.js'
import { isOptional, typeNameOf } from '../../../runtime/cel/values.js'
import { GraphError, Pending, type Faults } from '../faults.js'
import type { Meter } from '../meter.js'

/** What an expression is compiled in. */
export interface Setting {
  variables: Readonly<Record<string, Type>>
  dialect?: keyof typeof dialects
  faults: Faults
  meter: Meter
}

/** What it is evaluated in. */
export interface Bindings {
  values: Readonly<Record<string, Value | undefined>>
  meter: Meter
}

export interface Expression {
  path: string
  type: Type
  uses: ReadonlySet<string>
  /** Throws Pending for data that is missing, and a GraphError for any other failure. */
  evaluate(bindings: Bindings): Promise<Value>
}

const MISSING = /^(no such (key|field|attribute)|index out of bounds)/

/** The offset of the brace that closes the one before `from`, or -1. */
function closingBrace(text: string, from: number): number {
  let [depth, isQuoted] = [1, false]
  for (let i = from; i < text.length; i++) {
    if (text[i] === '"') isQuoted = !isQuoted
    else if (isQuoted) i += Number(text[i] === '\\')
    else if (text[i] === '{') depth++
    else if (text[i] === '}' && --depth === 0) return i
  }
  return -1
}

/** Each costs a scan to the end of the text. */
const MOST_UNCLOSED = 16

/** Plain text and the sources of expressions take turns, with plain text at both ends. */
function splitText(text: string): string[] {
  const parts: string[] = []
  let [plainFrom, unclosed] = [0, 0]
  for (let start = text.indexOf('${'); start >= 0 && unclosed < MOST_UNCLOSED;) {
    const end = closingBrace(text, start + 2)
    if (end < 0) unclosed++
    else parts.push(text.slice(plainFrom, start), text.slice(start + 2, end))
    plainFrom = Math.max(plainFrom, end + 1)
    start = text.indexOf('${', Math.max(plainFrom, start + 2))
  }
  return [...parts, text.slice(plainFrom)]
}

export const hasExpression = (text: string): boolean => splitText(text).length > 1

const isStandalone = (parts: string[]) => parts.length === 3 && !parts[0] && !parts[2]

/** An empty optional is null. */
const contentOf = (value: Value): Value => (isOptional(value) ? (value.value ?? null) : value)

async function compileSource(source: string, path: string, setting: Setting): Promise<Expression> {
  const { variables, dialect = 'plain', faults, meter } = setting
  let program: Program = { type: types.dyn, uses: new Set(), evaluate: () => null }
  try {
    program = await meter.run(() => compileCel(source, variables, dialects[dialect]))
  } catch (error) {
    if (!(error instanceof CelError)) throw error
    faults.add(path, error.message)
  }
  async function evaluate({ values, meter }: Bindings): Promise<Value> {
    try {
      return contentOf(await meter.run(() => program.evaluate(values)))
    } catch (error) {
      if (!(error instanceof CelError)) throw error
      throw new (MISSING.test(error.message) ? Pending : GraphError)(`\${${source}}: ${error.message}`)
    }
  }
  return { path, type: program.type, uses: program.uses, evaluate }
}

export const usesOf = (parts: readonly ({ uses: ReadonlySet<string> } | undefined)[]): Set<string> =>
  new Set(parts.flatMap((part) => [...(part?.uses ?? [])]))

/** Reports a fault unless the result is, or may be, of the named type. */
function expecting(name: string, expression: Expression, { faults }: Setting, advice = ''): Expression {
  const type = unwrapped(expression.type)
  if (type.name !== name && !isDyn(type)) {
    faults.add(expression.path, `the expression must give a ${name}, and gives ${formatType(type)}${advice}`)
  }
  return expression
}

/** For text that has at least one expression. */
export async function compileText(text: string, path: string, setting: Setting): Promise<Expression> {
  const parts = splitText(text)
  if (isStandalone(parts)) return compileSource(parts[1] ?? '', path, setting)
  const inner: Expression[] = []
  for (const source of parts.filter((_, i) => i % 2 === 1)) {
    inner.push(expecting('string', await compileSource(source, path, setting), setting, ': use string()'))
  }
  async function evaluate(bindings: Bindings): Promise<string> {
    let result = parts[0] ?? ''
    for (const [i, expression] of inner.entries()) {
      const value = await expression.evaluate(bindings)
      if (typeof value !== 'string') {
        throw new GraphError(`\${${parts[2 * i + 1]}} is part of a text, and gives ${typeNameOf(value)}: use string()`)
      }
      bindings.meter.charge(value.length)
      result += value + parts[2 * i + 2]
    }
    return result
  }
  return { path, type: types.string, uses: usesOf(inner), evaluate }
}

/** For text that must be exactly one expression, which gives the named type if there is one. */
export async function compileStandalone(text: unknown, path: string, setting: Setting, typeName?: string) {
  const parts = typeof text === 'string' ? splitText(text) : []
  if (!isStandalone(parts)) setting.faults.add(path, 'it must be exactly one ${…}, with nothing around it')
  const expression = await compileSource(isStandalone(parts) ? (parts[1] ?? '') : 'dyn(null)', path, setting)
  return typeName ? expecting(typeName, expression, setting) : expression
}

/** A result as JSON, in which null stays. Undefined if it is omitted. */
export function plainOf(value: Value, meter: Meter, isInner = false): unknown {
  meter.charge(typeof value === 'string' || value instanceof Uint8Array ? value.length + 32 : 32)
  const content = contentOf(value)
  if (content === OMITTED) return undefined
  if (content instanceof Uint8Array && !isInner) throw new GraphError('bytes have no form in JSON: use base64.encode()')
  if (Array.isArray(content)) return content.map((it) => plainOf(it, meter, true)).filter((it) => it !== undefined)
  if (content instanceof Map) {
    return Object.fromEntries([...content].map(([key, member]) => [String(key), plainOf(member, meter, true)]))
  }
  return typeof content === 'string' ? content : (jsonOf(content) ?? null)
}
