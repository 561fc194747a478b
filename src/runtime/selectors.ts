import type { Labels, LabelSelector } from '../../apis/meta.js'
import { errors } from './errors.js'
import { getOwn } from './json.js'
import { labelValueProblems, qualifiedNameProblems } from './names.js'

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number]

const INTEGER = /^[-+]?\d+$/

function meets({ key, operator, values = [] }: Requirement, labels: Labels | undefined): boolean {
  const value = getOwn(labels, key)
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist'
  if (operator === 'Gt') return INTEGER.test(value) && Number(value) > Number(values[0])
  if (operator === 'Lt') return INTEGER.test(value) && Number(value) < Number(values[0])
  return operator === 'Exists' || operator === (values.includes(value) ? 'In' : 'NotIn')
}

/** An empty selector matches everything. */
export function matchesSelector(selector: LabelSelector, labels: Labels | undefined): boolean {
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => getOwn(labels, key) === value) &&
    (selector.matchExpressions ?? []).every((requirement) => meets(requirement, labels))
  )
}

function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return key
  if (operator === 'DoesNotExist') return `!${key}`
  return `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})`
}

/** The text form, sorted by key. Empty for a selector that matches everything. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` })),
    ...matchExpressions.map((requirement) => ({ key: requirement.key, text: formatRequirement(requirement) })),
  ]
  terms.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
  return terms.map((term) => term.text).join(',')
}

/** The field selector for one name. */
export const nameSelector = (name: string): string => `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`

const TOKEN = /==|!=|[=!(),<>]|[^\s=!(),<>]+/g
const OPERATORS: Record<string, string> = {
  in: 'In',
  notin: 'NotIn',
  '=': 'In',
  '==': 'In',
  '!=': 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
}

const isWord = (token: string) => /^[^=!(),<>]/.test(token)
const unparsable = (why: string) => errors.badRequest(`unable to parse requirement: ${why}`)

class SelectorParser {
  /** In reverse, so that taking the next one is cheap. */
  readonly #tokens: string[]

  constructor(text: string) {
    this.#tokens = (text.match(TOKEN) ?? []).reverse()
  }

  #peek = () => this.#tokens.at(-1) ?? ''
  #take = () => this.#tokens.pop() ?? ''
  #atBoundary = () => this.#peek() === '' || this.#peek() === ','

  requirements(): Requirement[] {
    const found: Requirement[] = []
    while (this.#peek() !== '') {
      if (!isWord(this.#peek()) && this.#peek() !== '!') {
        throw errors.badRequest(`found '${this.#peek()}', expected: !, identifier, or 'end of string'`)
      }
      found.push(this.#requirement())
      if (!this.#atBoundary()) throw errors.badRequest(`found '${this.#peek()}', expected: ',' or 'end of string'`)
      if (this.#take() === ',' && !isWord(this.#peek()) && this.#peek() !== '!') {
        throw errors.badRequest(`found '${this.#peek()}', expected: identifier after ','`)
      }
    }
    return found
  }

  #requirement(): Requirement {
    const negated = this.#peek() === '!' && this.#take()
    const key = this.#take()
    if (!isWord(key)) throw unparsable(`found '${key}', expected: identifier`)
    check('<nil>', key, qualifiedNameProblems(key))
    if (negated || this.#atBoundary()) return { key, operator: negated ? 'DoesNotExist' : 'Exists' }

    const symbol = this.#take()
    const operator = getOwn(OPERATORS, symbol)
    if (!operator) throw unparsable(`found '${symbol}', expected: in, notin, =, ==, !=, gt, lt`)
    const values = isWord(symbol) ? this.#valueList() : [this.#value()]
    values.forEach((value, i) => {
      const needsInteger = (operator === 'Gt' || operator === 'Lt') && !INTEGER.test(value)
      check(`values[${i}]`, value, needsInteger ? ["for 'Gt', 'Lt' operators, the value must be an integer"] : [])
      check(`values[${i}][${key}]`, value, labelValueProblems(value))
    })
    return { key, operator, values }
  }

  #value(): string {
    if (this.#atBoundary()) return ''
    if (!isWord(this.#peek())) throw unparsable(`found '${this.#peek()}', expected: identifier`)
    return this.#take()
  }

  #valueList(): string[] {
    if (this.#peek() !== '(') throw unparsable(`found '${this.#peek()}' expected: '('`)
    const values: string[] = []
    while (this.#take() !== ')') {
      const named = isWord(this.#peek())
      values.push(named ? this.#take() : '')
      if (this.#peek() === ',' || this.#peek() === ')') continue
      throw unparsable(`found '${this.#peek()}', expected: ${named ? "',' or ')'" : "',', ')' or identifier"}`)
    }
    return [...new Set(values)].sort()
  }
}

function check(field: string, value: string, problems: string[]): void {
  if (problems.length > 0) throw unparsable(`${field}: Invalid value: ${JSON.stringify(value)}: ${problems.join('; ')}`)
}

/** Reads the text form, such as `tier in (web,api),!legacy`. Throws a BadRequest. */
export function parseLabelSelector(text: string): LabelSelector {
  return { matchExpressions: new SelectorParser(text).requirements() }
}
