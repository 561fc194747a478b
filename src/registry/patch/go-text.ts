import { splitApiVersion } from '../../../apis/meta.js'
import { isObject, type JsonObject } from '../../runtime/json.js'
import { jsonTypeOf } from '../coerce-leaves.js'

/** A value as Go prints it, which is how kube-apiserver quotes parts of a patch in its messages. */
export function goText(value: unknown): string {
  if (typeof value === 'string') return value
  if (Array.isArray(value)) return `[${value.map(goText).join(' ')}]`
  if (!isObject(value)) return value === null || value === undefined ? '<nil>' : JSON.stringify(value)
  const keys = Object.keys(value).sort()
  return `map[${keys.map((key) => `${key}:${goText(value[key])}`).join(' ')}]`
}

/** A value as Go source. */
export function goLiteral(value: unknown): string {
  if (value === null) return 'interface {}(nil)'
  if (Array.isArray(value)) return `${goType(value)}{${value.map(goLiteral).join(', ')}}`
  if (!isObject(value)) return JSON.stringify(value)
  const keys = Object.keys(value).sort()
  return `${goType(value)}{${keys.map((key) => `${JSON.stringify(key)}:${goLiteral(value[key])}`).join(', ')}}`
}

/** The Go type that a JSON value decodes to. */
export function goType(value: unknown): string {
  if (value === null || value === undefined) return '<nil>'
  if (Array.isArray(value)) return '[]interface {}'
  if (typeof value === 'number') return Number.isInteger(value) ? 'int64' : 'float64'
  if (typeof value === 'boolean') return 'bool'
  return typeof value === 'string' ? 'string' : 'map[string]interface {}'
}

/** Go's complaint about JSON of the wrong type. */
export function cannotUnmarshal(value: unknown, target: string): string {
  return `json: cannot unmarshal ${jsonTypeOf(value)} into Go ${target}`
}

/** `apps/v1, Kind=Deployment`, or `/v1, Kind=Service` in the core group. */
export function typeText({ apiVersion, kind }: JsonObject): string {
  const { group, version } = splitApiVersion(goText(apiVersion ?? ''))
  return `${group}/${version}, Kind=${goText(kind ?? '')}`
}
