import { regExpProblem } from '../regexp.js'
import { spend } from './budget.js'
import { CelError, CompileError, noSuchOverload } from './errors.js'
import type { Overload } from './library/index.js'
import { compileList } from './literals.js'
import type { Compiled, Frame, Node, Scope } from './scope.js'
import { common, formatType, isDyn, isVariable, paramOf, substituted, suits, types, type Type } from './types.js'
import { typeNameOf, type Value } from './values.js'

export function overloadError(name: string, args: Compiled[], offset: number): CompileError {
  const given = args.map(({ type }) => formatType(type))
  const applied = name.startsWith('.') ? `${given[0]}.(${given.slice(1).join(', ')})` : `(${given.join(', ')})`
  return new CompileError(`found no matching overload for '${bare(name)}' applied to '${applied}'`, offset)
}

const bare = (name: string) => name.replace(/^\./, '')

/** Compiles an operator or a function. The name of a method starts with a dot, and its receiver is an argument. */
export function compileCall(name: string, nodes: readonly Node[], call: Node, scope: Scope): Compiled {
  const args = nodes.map((node) =>
    name === '.format' && node.op === 'list' ? compileList(node, scope, true) : scope.compile(node),
  )
  const offset = scope.offsetOf(call)
  const overloads = scope.unit.dialect.functions.get(name)
  if (!overloads) throw new CompileError(`undeclared reference to '${bare(name)}' (in container '')`, offset)
  const candidates = overloads.flatMap((overload) => {
    const bound = new Map<string, Type>()
    const { params, result } = overload
    const fits = params.length === args.length && args.every(({ type }, i) => suits(type, params[i] ?? type, bound))
    return fits ? [{ ...overload, result: substituted(result, bound) }] : []
  })
  if (candidates.length === 0) throw overloadError(name, args, offset)
  checkLiteral(bare(name), nodes, candidates)
  const type = candidates.map(({ result }) => result).reduce((a, b) => common(a, b) ?? types.dyn)
  return {
    type,
    run: (frame: Frame) =>
      dispatch(
        candidates,
        args.map(({ run }) => run(frame)),
      ),
  }
}

/** A pattern, a duration or a timestamp that is spelled out is checked at once. */
function checkLiteral(name: string, nodes: readonly Node[], candidates: Overload[]): void {
  const literal = nodes[name === 'matches' ? 1 : name === 'duration' || name === 'timestamp' ? 0 : -1]
  if (literal?.op !== 'value' || typeof literal.args !== 'string') return
  try {
    if (name !== 'matches') dispatch(candidates, [literal.args])
    else if (regExpProblem(literal.args)) noSuchOverload()
  } catch (error) {
    throw error instanceof CelError ? new CompileError(`invalid ${name} argument`, literal.start) : error
  }
}

function dispatch(candidates: readonly Overload[], values: Value[]): Value {
  spend()
  const overload = candidates.find(({ params }) => values.every((value, i) => isOfType(value, params[i] ?? types.dyn)))
  return overload ? overload.run(...(values as never[])) : noSuchOverload()
}

function isOfType(value: Value, type: Type): boolean {
  if (isAnything(type)) return true
  if (typeNameOf(value) !== type.name) return false
  if (typeof value === 'string') spend(value.length / 64)
  if (!Array.isArray(value) || isAnything(paramOf(type))) return true
  spend(value.length)
  return value.every((item) => isOfType(item, paramOf(type)))
}

const isAnything = (type: Type) => isDyn(type) || isVariable(type)
