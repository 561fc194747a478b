import { getOwn, isObject } from '../../../runtime/json.js'

type Step = (value: unknown) => unknown[]

const MOST_STEPS = 64
const MOST_VISITS = 100_000

const membersOf: Step = (value) => (typeof value === 'object' && value !== null ? Object.values(value) : [])
const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const withDescendants: Step = (value) => [value, ...membersOf(value).flatMap(withDescendants)]

const field =
  (name: string): Step =>
  (value) => {
    const member = isObject(value) ? getOwn(value, name.replace(/\\(.)/g, '$1')) : undefined
    return member === undefined ? [] : [member]
  }

const COMPARISONS: Record<string, (a: string | number, b: string | number) => boolean> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
}

function operand(text: string): Step {
  if (text.startsWith('@')) return compileJsonPath(text.slice(1))
  const constant = /^["']/.test(text) ? text.slice(1, -1) : /^(true|false)$/.test(text) ? text === 'true' : Number(text)
  return () => [constant]
}

function filter(condition: string): Step {
  const [left = '', operator = ''] = condition.split(/([=!<>]=|[<>])/, 2)
  const [first, second] = [operand(left.trim()), operand(condition.slice(left.length + operator.length).trim())]
  function holds(item: unknown): boolean {
    const [[a], [b]] = [first(item), second(item)]
    if (!operator) return a !== undefined
    return typeof a === typeof b && typeof a !== 'object' && COMPARISONS[operator]?.(a as string, b as string) === true
  }
  return (value) => itemsOf(value).filter(holds)
}

const SYNTAX: [RegExp, (first: string, second: string) => Step][] = [
  [/^\.(?=\.)/, () => withDescendants],
  [/^(?:\.\*|\[\*\])/, () => membersOf],
  [/^\.((?:\\.|[^\s.,[\]\\])+)/, field],
  [/^\.(?=\[|$)/, () => (value) => [value]],
  [/^\['([^']*)'\]/, field],
  [/^\[(-?\d+)\]/, (index) => (value) => itemsOf(value).slice(Number(index), Number(index) + 1 || undefined)],
  [/^\[(-?\d*):(-?\d*)\]/, (from, to) => (value) => itemsOf(value).slice(Number(from), to ? Number(to) : undefined)],
  [/^\[\?\(((?:"[^"]*"|'[^']*'|[^"')])*)\)\]/, filter],
]

function parse(path: string): Step[] | undefined {
  const steps: Step[] = []
  for (let rest = path.trim(); rest !== '';) {
    const [pattern, make] = SYNTAX.find(([candidate]) => candidate.test(rest)) ?? []
    if (!pattern || !make || steps.length === MOST_STEPS) return undefined
    const [matched = '', first = '', second = ''] = pattern.exec(rest) ?? []
    steps.push(make(first, second))
    rest = rest.slice(matched.length)
  }
  return steps
}

/** Finds the values under a path in kubectl's JSONPath, without its braces. A path that is malformed finds nothing. */
export function compileJsonPath(path: string): (root: unknown) => unknown[] {
  const steps = parse(path)
  if (!steps) return () => []
  return (root) =>
    steps.reduce<unknown[]>(
      (values, step) => {
        const found: unknown[] = []
        for (const value of values) if (found.length < MOST_VISITS) for (const next of step(value)) found.push(next)
        return found
      },
      [root],
    )
}
