import { compileHas, compileIndex, compileSelect } from './access.js'
import { spend } from './budget.js'
import { compileCall, overloadError } from './calls.js'
import { CompileError } from './errors.js'
import { compileList, compileLiteral, compileMap } from './literals.js'
import { compileMacro, decide } from './macros.js'
import type { Compiled, Node, Scope } from './scope.js'
import { common, types } from './types.js'
import { bool, Boxed } from './values.js'

const TYPE_NAMES = new Map([
  ...['bool', 'int', 'uint', 'double', 'string', 'bytes', 'list', 'map', 'type'].map((name) => [name, name] as const),
  ['null_type', 'null'],
  ['optional_type', 'optional'],
  ['google.protobuf.Timestamp', 'timestamp'],
  ['google.protobuf.Duration', 'duration'],
  ['net.IP', 'ip'],
  ['net.CIDR', 'cidr'],
])

export function compileNode(node: Node, scope: Scope): Compiled {
  spend()
  switch (node.op) {
    case 'value':
      return compileLiteral(node)
    case 'list':
      return compileList(node, scope)
    case 'map':
      return compileMap(node, scope)
    case 'id':
      return scope.lookUp(node.args) ?? typeConstant(node, scope) ?? undeclared(node)
    case '.':
    case '.?':
      return typeConstant(node, scope) ?? compileSelect(node, scope)
    case '[]':
    case '[?]':
      return compileIndex(node, scope)
    case '&&':
    case '||':
      return compileLogical(node, scope)
    case '?:':
      return compileChoice(node, scope)
    case 'call':
      return node.args[0] === 'has' ? compileHas(node, scope) : compileCall(node.args[0], node.args[1], node, scope)
    case 'rcall':
      return compileMethod(node, scope)
    case '!_':
    case '-_':
      return compileCall(node.op, [node.args], node, scope)
    default:
      return compileCall(node.op === 'in' ? '@in' : `_${node.op}_`, node.args, node, scope)
  }
}

function undeclared({ args, start }: Node<'id'>): never {
  throw new CompileError(`undeclared reference to '${args}' (in container '')`, start)
}

/** The dotted name that a node spells, unless it starts with a variable. */
function qualifiedName(node: Node, scope: Scope): string | undefined {
  if (node.op === 'id') return scope.lookUp(node.args) ? undefined : node.args
  const prefix = node.op === '.' ? qualifiedName(node.args[0], scope) : undefined
  return prefix && node.op === '.' ? `${prefix}.${node.args[1]}` : undefined
}

function typeConstant(node: Node, scope: Scope): Compiled | undefined {
  const name = TYPE_NAMES.get(qualifiedName(node, scope) ?? '')
  return name ? { type: types.type, run: () => new Boxed('type', name) } : undefined
}

function compileMethod(node: Node<'rcall'>, scope: Scope): Compiled {
  const [name, receiver, args] = node.args
  // As in `ip.isCanonical(ip)`, a function's prefix wins over a variable of that name.
  const prefixed = receiver.op === 'id' ? `${receiver.args}.${name}` : ''
  const { dialect } = scope.unit
  if (dialect.functions.has(prefixed)) return compileCall(prefixed, args, node, scope)
  return (
    dialect.macro?.(node, scope) ??
    compileMacro(node, scope) ??
    compileCall(`.${name}`, [receiver, ...args], node, scope)
  )
}

function compileLogical(node: Node<'&&' | '||'>, scope: Scope): Compiled {
  const operands = node.args.map((operand) => scope.expect('bool', operand).run)
  const decisive = node.op === '||'
  return { type: types.bool, run: (frame) => decide(decisive, operands, (operand) => operand(frame)) }
}

function compileChoice(node: Node<'?:'>, scope: Scope): Compiled {
  const [condition, yes, no] = [scope.compile(node.args[0]), scope.compile(node.args[1]), scope.compile(node.args[2])]
  const type = common(condition.type, types.bool) && common(yes.type, no.type)
  if (!type) throw overloadError('_?_:_', [condition, yes, no], scope.offsetOf(node))
  return { type, run: (frame) => (bool(condition.run(frame)) ? yes.run(frame) : no.run(frame)) }
}
