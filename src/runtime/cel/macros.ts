import { reserveList, spend } from './budget.js'
import { overloadError } from './calls.js'
import { CelError, CelLimitError, CompileError, noSuchOverload } from './errors.js'
import { insertOnce } from './literals.js'
import type { Compiled, Frame, Node, Scope } from './scope.js'
import { common, formatType, isDyn, listOf, mapOf, optionalOf, paramOf, types, type Type } from './types.js'
import { bool, isOptional, mapKey, optional, type MapKey, type Value } from './values.js'

/** Making an error costs about as much as this many steps. */
const STEPS_PER_ERROR = 50

/** `||` or `&&` over any number of operands: one decisive result outweighs the errors of the others. */
export function decide<T>(decisive: boolean, operands: Iterable<T>, test: (operand: T) => Value): boolean {
  let failure: CelError | undefined
  for (const operand of operands) {
    try {
      if (bool(test(operand)) === decisive) return decisive
    } catch (error) {
      if (!(error instanceof CelError) || error instanceof CelLimitError) throw error
      spend(STEPS_PER_ERROR)
      failure ??= error
    }
  }
  if (failure) throw failure
  return !decisive
}

/** The head of a comprehension. */
interface Loop {
  /** Sees the loop's variables. */
  scope: Scope
  /** The type of the first variable. */
  first: Type
  /** The last argument. */
  body: Node
  /** Sets the variables for each entry that passes the filter, if there is one, and gives the first one's value. */
  entries: (frame: Frame) => Iterable<Value>
}

function compileLoop(receiver: Node, args: Node[], variables: number, outer: Scope): Loop {
  const range = outer.compile(receiver)
  const isList = range.type.name === 'list'
  if (!isList && range.type.name !== 'map' && !isDyn(range.type)) {
    const why = 'cannot be range of a comprehension (must be list, map, or dynamic)'
    throw new CompileError(`expression of type '${formatType(range.type)}' ${why}`, outer.offsetOf(receiver))
  }
  const first = variables === 2 && isList ? types.int : paramOf(range.type)
  const slot = outer.nextSlot
  let scope = outer.with(args[0], first)
  if (variables === 2) scope = scope.with(args[1], paramOf(range.type, isList ? 0 : 1))
  const [body = receiver, condition] = args.slice(variables).reverse()
  const filter = condition && scope.expect('bool', condition).run

  function* entries(frame: Frame): Generator<Value> {
    const container = range.run(frame)
    if (!Array.isArray(container) && !(container instanceof Map)) return noSuchOverload()
    for (const [key, value] of container.entries()) {
      spend()
      const firstValue = typeof key !== 'number' ? key : variables === 2 ? BigInt(key) : value
      frame[slot] = firstValue
      frame[slot + 1] = value
      if (!filter || bool(filter(frame))) yield firstValue
    }
  }
  return { scope, first, body, entries }
}

const quantifier =
  (decisive: boolean) =>
  ({ scope, body, entries }: Loop): Compiled => {
    const { run } = scope.expect('bool', body)
    return { type: types.bool, run: (frame) => decide(decisive, entries(frame), () => run(frame)) }
  }

/** The loop's entries, each with what the body makes of it. */
function resultsOf({ entries }: Loop, { run }: Compiled, frame: Frame): [Value, Value][] {
  return Array.from(entries(frame), (entry) => [entry, run(frame)])
}

function filter(loop: Loop): Compiled {
  const test = loop.scope.expect('bool', loop.body)
  const run = (frame: Frame) =>
    resultsOf(loop, test, frame)
      .filter(([, kept]) => bool(kept))
      .map(([entry]) => entry)
  return { type: listOf(loop.first), run }
}

function existsOne(loop: Loop): Compiled {
  const test = loop.scope.expect('bool', loop.body)
  return {
    type: types.bool,
    run: (frame) => resultsOf(loop, test, frame).filter(([, found]) => bool(found)).length === 1,
  }
}

function transformList(loop: Loop): Compiled {
  const { type, run } = loop.scope.compile(loop.body)
  return { type: listOf(type), run: (frame) => Array.from(loop.entries(frame), () => run(frame)) }
}

function transformMap(loop: Loop): Compiled {
  const transform = loop.scope.compile(loop.body)
  const run = (frame: Frame) => new Map(resultsOf(loop, transform, frame).map(([key, value]) => [mapKey(key), value]))
  return { type: mapOf(loop.first, transform.type), run }
}

function transformMapEntry(loop: Loop): Compiled {
  const transform = loop.scope.expect('map', loop.body)
  function run(frame: Frame): Value {
    const merged = new Map<MapKey, Value>()
    for (const [, part] of resultsOf(loop, transform, frame)) {
      if (!(part instanceof Map)) return noSuchOverload()
      reserveList(part.size)
      for (const [key, value] of part) insertOnce(merged, key, value)
    }
    return merged
  }
  return { type: transform.type, run }
}

/** By name and number of arguments: how many of those are variables, and what becomes of the loop. */
const COMPREHENSIONS = new Map<string, [variables: number, finish: (loop: Loop) => Compiled]>([
  ['all/2', [1, quantifier(false)]],
  ['all/3', [2, quantifier(false)]],
  ['exists/2', [1, quantifier(true)]],
  ['exists/3', [2, quantifier(true)]],
  ['exists_one/2', [1, existsOne]],
  ['exists_one/3', [2, existsOne]],
  ['existsOne/3', [2, existsOne]],
  ['filter/2', [1, filter]],
  ['map/2', [1, transformList]],
  ['map/3', [1, transformList]],
  ['transformList/3', [2, transformList]],
  ['transformList/4', [2, transformList]],
  ['transformMap/3', [2, transformMap]],
  ['transformMap/4', [2, transformMap]],
  ['transformMapEntry/3', [2, transformMapEntry]],
  ['transformMapEntry/4', [2, transformMapEntry]],
])

const contentOf = (value: Value) => (isOptional(value) ? value.value : noSuchOverload())

/** `optMap` and `optFlatMap`. */
function mapOptional(receiver: Node, variable: Node, body: Node, isFlat: boolean, outer: Scope): Compiled {
  const source = outer.expect('optional', receiver)
  const scope = outer.with(variable, paramOf(source.type))
  const transform = isFlat ? scope.expect('optional', body) : scope.compile(body)
  function run(frame: Frame): Value {
    frame[outer.nextSlot] = contentOf(source.run(frame))
    if (frame[outer.nextSlot] === undefined) return optional()
    return isFlat ? transform.run(frame) : optional(transform.run(frame))
  }
  return { type: isFlat ? transform.type : optionalOf(transform.type), run }
}

/** `or` and `orValue`, whose argument runs only if it is needed. */
function orElse(node: Node<'rcall'>, alternative: Node, scope: Scope): Compiled {
  const [name, receiver] = node.args
  const [source, fallback] = [scope.expect('optional', receiver), scope.compile(alternative)]
  const type = common(name === 'or' ? source.type : paramOf(source.type), fallback.type)
  if (!type) throw overloadError(`.${name}`, [source, fallback], scope.offsetOf(node))
  function run(frame: Frame): Value {
    const content = contentOf(source.run(frame))
    return content === undefined ? fallback.run(frame) : name === 'or' ? optional(content) : content
  }
  return { type, run }
}

/** Compiles a method whose arguments are not simply evaluated. Undefined for any other. */
export function compileMacro(node: Node<'rcall'>, scope: Scope): Compiled | undefined {
  const [name, receiver, args] = node.args
  const [first, second, third] = args
  const [variables = 0, finish] = COMPREHENSIONS.get(`${name}/${args.length}`) ?? []
  if (finish) return finish(compileLoop(receiver, args, variables, scope))
  if (first && !second && (name === 'or' || name === 'orValue')) return orElse(node, first, scope)
  if (first && second && !third && (name === 'optMap' || name === 'optFlatMap')) {
    return mapOptional(receiver, first, second, name === 'optFlatMap', scope)
  }
  return undefined
}
