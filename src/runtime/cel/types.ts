import { spend } from './budget.js'

export interface Type {
  name: string
  /** The types of a list's items, of a map's keys and values, or of what an optional holds. */
  params: readonly Type[]
  /** Set for an object: one of its fields, by the name that it has in expressions. */
  field?(name: string): { key: string; type: Type } | undefined
}

export const named = (name: string, ...params: Type[]): Type => ({ name, params })

export const types = {
  dyn: named('dyn'),
  bool: named('bool'),
  int: named('int'),
  double: named('double'),
  string: named('string'),
  bytes: named('bytes'),
  timestamp: named('timestamp'),
  duration: named('duration'),
  type: named('type'),
}

export const listOf = (item: Type): Type => named('list', item)
export const mapOf = (key: Type, value: Type): Type => named('map', key, value)
export const optionalOf = (value: Type): Type => named('optional', value)
export const paramOf = (type: Type, index = 0): Type => type.params[index] ?? types.dyn
export const unwrapped = (type: Type): Type => (type.name === 'optional' ? paramOf(type) : type)

export const isDyn = (type: Type): boolean => type.name === 'dyn'
/** A single capital in a signature stands for any one type. */
export const isVariable = (type: Type): boolean => type.name.length === 1

const NEVER_NULL = new Set(['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'type'])

/** The type that covers both, if one can stand where the other is expected. */
export function common(a: Type, b: Type): Type | undefined {
  spend()
  if (a === b || isDyn(a)) return a
  if (isDyn(b)) return b
  if (a.name !== b.name) {
    const other = a.name === 'null' ? b : b.name === 'null' ? a : undefined
    return other && !NEVER_NULL.has(other.name) ? other : undefined
  }
  if (a.field) return types.dyn
  const params = a.params.map((param, i) => common(param, paramOf(b, i)))
  return params.every((param) => param !== undefined) ? named(a.name, ...params) : undefined
}

/** Whether `actual` suits a type in a signature, noting in `bound` what its variables stand for. */
export function suits(actual: Type, declared: Type, bound: Map<string, Type>): boolean {
  if (isVariable(declared)) {
    const type = common(bound.get(declared.name) ?? actual, actual)
    if (type) bound.set(declared.name, type)
    return type !== undefined
  }
  if (isDyn(declared)) return true
  if (!isDyn(actual) && actual.name !== declared.name) return false
  return declared.params.every((param, i) => suits(paramOf(actual, i), param, bound))
}

export function substituted(declared: Type, bound: ReadonlyMap<string, Type>): Type {
  if (isVariable(declared)) return bound.get(declared.name) ?? types.dyn
  return named(declared.name, ...declared.params.map((param) => substituted(param, bound)))
}

function spell({ name, params }: Type, levels: number): string {
  spend()
  if (params.length === 0) return name
  return `${name}(${levels > 0 ? params.map((param) => spell(param, levels - 1)).join(', ') : '...'})`
}

/** Only so deep, because a short expression can have a type whose text doubles with each level. */
export const formatType = (type: Type): string => spell(type, 4)

/** Reads a list of types, such as `map<string, list<A>>, int`. */
export function parseTypes(text: string): Type[] {
  const open: Type[][] = [[]]
  for (const [, name, mark] of text.matchAll(/(\w+)?([<>])?/g)) {
    const params: Type[] = []
    if (name) open.at(-1)?.push({ name, params })
    if (mark === '<') open.push(params)
    if (mark === '>') open.pop()
  }
  return open[0] ?? []
}
