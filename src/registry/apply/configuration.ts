import { excerpt } from '../../runtime/excerpt.js'
import { isObject, type JsonObject } from '../../runtime/json.js'
import { goLiteral, goText, goType } from '../patch/go-text.js'
import { stepTo, stepToField, type FieldType, type ListType, type MapType } from './field-type.js'
import { stepText } from './fields-v1.js'

const MOST_PROBLEMS = 100

/** Why a configuration does not fit its type, worded as kube-apiserver words it; undefined if it fits. */
export function configurationProblem(configuration: unknown, type: FieldType): string | undefined {
  const checker = new Checker()
  checker.check(configuration, type)
  const { problems } = checker
  return problems.length > 1 ? ['errors:', ...problems].join('\n  ') : problems[0]
}

class Checker {
  readonly problems: string[] = []
  private readonly steps: string[] = []

  check(value: unknown, { scalar, map, list }: FieldType): void {
    if (value === null || value === undefined) return
    if (isObject(value) && map) this.checkMap(value, map)
    else if (Array.isArray(value) && list) this.checkList(value, list)
    else if (scalar) this.report(scalarProblem(value, scalar))
    else this.report(`expected ${map ? 'map' : 'list'}, got &{${goText(value)}}`)
  }

  private checkMap(object: JsonObject, map: MapType): void {
    for (const name of Object.keys(object)) {
      const type = map.fields.get(name) ?? map.others
      if (!type) return this.report('field not declared in schema', `f:${name}`)
      this.checkAt(stepToField(name), object[name], type)
    }
  }

  private checkList(items: unknown[], list: ListType): void {
    const seen = new Set<string>()
    for (const [index, item] of items.entries()) {
      const problem = list.atomic ? undefined : itemProblem(item, list)
      if (problem) return this.report(`element ${index}: ${problem}`)
      const step = list.atomic ? `i:${index}` : stepTo(item, list)
      if (seen.has(step)) this.report(`duplicate entries for key ${stepText(step)}`)
      seen.add(step)
      this.checkAt(step, item, list.items)
    }
  }

  private checkAt(step: string, value: unknown, type: FieldType): void {
    this.steps.push(step)
    this.check(value, type)
    this.steps.pop()
  }

  private report(problem: string | undefined, ...below: string[]): void {
    if (!problem || this.problems.length >= MOST_PROBLEMS) return
    const path = excerpt([...this.steps, ...below].map(stepText).join(''))
    this.problems.push(path ? `${path}: ${problem}` : problem)
  }
}

function scalarProblem(value: unknown, scalar: FieldType['scalar']): string | undefined {
  if (scalar === 'numeric' && typeof value !== 'number') return `expected numeric (int or float), got ${goType(value)}`
  if (scalar === 'boolean' && typeof value !== 'boolean') return `expected boolean, got &{${goText(value)}}`
  if (scalar === 'string' && typeof value !== 'string') {
    return `expected string, got &value.valueUnstructured{Value:${goLiteral(value)}}`
  }
  return typeof value === 'object' ? `expected any scalar, got &{${goText(value)}}` : undefined
}

function itemProblem(item: unknown, { keys }: ListType): string | undefined {
  if (keys.length === 0) {
    if (item === null) return "associative list without keys has an element that's an explicit null"
    if (isObject(item)) return "associative list without keys has an element that's a map type"
    return Array.isArray(item) ? 'not supported: associative list with lists as elements' : undefined
  }
  if (item === null) return 'associative list with keys may not have a null element'
  return isObject(item) ? undefined : 'associative list with keys may not have non-map elements'
}
