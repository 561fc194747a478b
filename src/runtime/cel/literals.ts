import { CompileError, fail, noSuchOverload } from './errors.js'
import type { Compiled, Frame, Node, Scope } from './scope.js'
import { common, formatType, listOf, mapOf, named, paramOf, types, type Type } from './types.js'
import { isOptional, mapKey, typeNameOf, uint, type MapKey, type Value } from './values.js'

export function compileLiteral({ args, start }: Node<'value'>): Compiled {
  if (typeof args === 'bigint' && args > 2n ** 63n) throw new CompileError('invalid int literal', start)
  const value = typeof args !== 'object' || args === null || args instanceof Uint8Array ? args : uint(args.value)
  return { type: named(typeNameOf(value)), run: () => value }
}

/** An item of a literal. One that is marked with `?` may turn out to be absent. */
interface Entry {
  type: Type
  offset: number
  run: (frame: Frame) => Value | undefined
}

function compileEntry(node: Node, scope: Scope, markedAt?: number): Entry {
  const offset = scope.offsetOf(node)
  if (markedAt === undefined || !scope.unit.optionalEntries.has(markedAt)) return { ...scope.compile(node), offset }
  const { type, run } = scope.expect('optional', node)
  const unwrap = (value: Value) => (isOptional(value) ? value.value : noSuchOverload())
  return { type: paramOf(type), offset, run: (frame) => unwrap(run(frame)) }
}

function sharedType([first, ...others]: Entry[], scope: Scope): Type {
  return others.reduce((expected, { type, offset }) => {
    const shared = common(expected, type)
    if (shared) return shared
    if (scope.unit.dialect.mixesTypes) return types.dyn
    throw new CompileError(`expected type '${formatType(expected)}' but found '${formatType(type)}'`, offset)
  }, first?.type ?? types.dyn)
}

export function compileList(node: Node<'list'>, scope: Scope, mayMix = false): Compiled {
  const items = node.args.map((item) => compileEntry(item, scope, item.start))
  return {
    type: listOf(mayMix ? types.dyn : sharedType(items, scope)),
    run: (frame) => items.map((item) => item.run(frame)).filter((value) => value !== undefined),
  }
}

export function compileMap(node: Node<'map'>, scope: Scope): Compiled {
  const entries = node.args.map(([key, value]) => ({
    key: compileEntry(key, scope),
    value: compileEntry(value, scope, key.start),
  }))
  const type = mapOf(
    sharedType(
      entries.map(({ key }) => key),
      scope,
    ),
    sharedType(
      entries.map(({ value }) => value),
      scope,
    ),
  )
  function run(frame: Frame): Value {
    const map = new Map<MapKey, Value>()
    for (const entry of entries) {
      const value = entry.value.run(frame)
      if (value !== undefined) insertOnce(map, mapKey(entry.key.run(frame) ?? null), value)
    }
    return map
  }
  return { type, run }
}

export function insertOnce(map: Map<MapKey, Value>, key: MapKey, value: Value): void {
  if (map.has(key)) fail(`insert failed: key ${key} already exists`)
  map.set(key, value)
}
