import { overloadError } from './calls.js'
import { CompileError, fail, noSuchOverload } from './errors.js'
import type { Compiled, Frame, Node, Scope } from './scope.js'
import { common, formatType, isDyn, optionalOf, paramOf, types, unwrapped, type Type } from './types.js'
import { isOptional, mapKey, numberIn, optional, type Value } from './values.js'

function fieldOf(owner: Type, name: string, offset: number): { key: string; type: Type } {
  if (isDyn(owner) || owner.name === 'map') return { key: name, type: paramOf(owner, 1) }
  if (!owner.field) throw new CompileError(`type '${formatType(owner)}' does not support field selection`, offset)
  const field = owner.field(name)
  if (!field) throw new CompileError(`undefined field '${name}'`, offset)
  return field
}

function member(container: Value | undefined, key: Value): Value | undefined {
  if (container instanceof Map) return container.get(mapKey(key))
  if (Array.isArray(container)) return container[Number(numberIn(key) ?? noSuchOverload())]
  return undefined
}

function missing(container: Value, key: Value): never {
  return fail(`${Array.isArray(container) ? 'index out of bounds' : 'no such key'}: ${mapKey(key)}`)
}

/** Once one step of a chain is optional, so are all that follow. */
function access(owner: Compiled, key: Compiled['run'], type: Type, isMarked: boolean): Compiled {
  function run(frame: Frame): Value {
    const container = owner.run(frame)
    const name = key(frame)
    if (isOptional(container)) return optional(member(container.value, name))
    const value = member(container, name)
    if (isMarked) return optional(value)
    return value === undefined ? missing(container, name) : value
  }
  return { type: isMarked || owner.type.name === 'optional' ? optionalOf(type) : type, run }
}

export function compileSelect(node: Node<'.' | '.?'>, scope: Scope): Compiled {
  const owner = scope.compile(node.args[0])
  const { key, type } = fieldOf(unwrapped(owner.type), node.args[1], scope.offsetOf(node))
  return access(owner, () => key, type, node.op === '.?')
}

export function compileIndex(node: Node<'[]' | '[?]'>, scope: Scope): Compiled {
  const [owner, key] = [scope.compile(node.args[0]), scope.compile(node.args[1])]
  const container = unwrapped(owner.type)
  const isList = container.name === 'list'
  const isIndexable = isList || container.name === 'map' || isDyn(container)
  if (!isIndexable || !common(key.type, isList ? types.int : paramOf(container))) {
    throw overloadError('_[_]', [owner, key], scope.offsetOf(node))
  }
  return access(owner, key.run, paramOf(container, isList ? 0 : 1), node.op === '[?]')
}

export function compileHas(node: Node<'call'>, scope: Scope): Compiled {
  const [selection, extra] = node.args[1]
  if (selection?.op !== '.' || extra) {
    throw new CompileError('invalid argument to has() macro', scope.offsetOf(selection ?? node))
  }
  const owner = scope.compile(selection.args[0])
  const { key } = fieldOf(unwrapped(owner.type), selection.args[1], scope.offsetOf(node))
  function run(frame: Frame): boolean {
    const container = owner.run(frame)
    return member(isOptional(container) ? container.value : container, key) !== undefined
  }
  return { type: types.bool, run }
}
