import { errors } from '../runtime/errors.js'
import { matchesSelector, parseLabelSelector } from '../runtime/selectors.js'
import { fromStorage, type Api } from './api.js'
import type { Scope } from './keys.js'
import type { Stored } from './stored.js'

/** The objects that a list or a watch is about. */
export interface Selection extends Scope {
  api: Api
  /** Set where the selectors admit only this name, so that one key can be read instead of a range. */
  name?: string
  /** Narrows a list within one namespace to the names that start so. */
  namePrefix?: string
  /** Unset: everything in the scope. */
  matches?: (stored: Stored) => boolean
}

interface FieldTerm {
  field: string
  equal: boolean
  value: string
}

function unescape(value: string): string {
  return value.replace(/\\.?|=/gs, (found) => {
    if (['\\\\', '\\,', '\\='].includes(found)) return found.slice(1)
    if (found === '=') throw errors.badRequest('invalid field selector: unescaped character in value: 61')
    throw errors.badRequest(`invalid field selector: invalid escape sequence: ${found}`)
  })
}

function parseFieldSelector(text: string): FieldTerm[] {
  return (text.match(/(?:\\.?|[^,\\])+/gs) ?? []).map((term) => {
    const operator = /!=|==|=/.exec(term)
    if (!operator) throw errors.badRequest(`invalid selector: '${text}'; can't understand '${term}'`)
    const value = unescape(term.slice(operator.index + operator[0].length))
    return { field: term.slice(0, operator.index), equal: operator[0] !== '!=', value }
  })
}

function fieldReader(api: Api, field: string): (stored: Stored) => string {
  if (field === 'metadata.name') return (stored) => stored.address.name
  if (field === 'metadata.namespace') return (stored) => stored.address.namespace
  const { kind, version } = api
  const selectable = (version.selectable ?? kind.selectable)?.find(({ name }) => name === field)
  if (selectable) return ({ object }) => selectable.value(version.selectable ? fromStorage(api, object) : object)
  if (kind.custom || kind.selectable) throw errors.badRequest(`field label not supported: ${field}`)
  throw errors.badRequest(`"${field}" is not a known field selector: only "metadata.name", "metadata.namespace"`)
}

export function select(
  api: Api,
  scope: Scope,
  selectors: { labelSelector?: string; fieldSelector?: string },
): Selection {
  const terms = parseFieldSelector(selectors.fieldSelector ?? '')
  const tests = terms.map(({ field, equal, value }) => {
    const read = fieldReader(api, field)
    return (stored: Stored) => (read(stored) === value) === equal
  })
  if (selectors.labelSelector) {
    const selector = parseLabelSelector(selectors.labelSelector)
    tests.unshift((stored) => matchesSelector(selector, stored.labels))
  }
  const { cluster, namespace } = scope
  if (cluster === undefined && namespace) tests.unshift((stored) => stored.address.namespace === namespace)

  const namesAreUnique = cluster !== undefined && (Boolean(namespace) || !api.kind.namespaced)
  const name = terms.find(
    ({ field, equal, value }) => field === 'metadata.name' && equal && /^[^/]+$/.test(value),
  )?.value
  return {
    api,
    cluster,
    namespace,
    name: namesAreUnique ? name : undefined,
    matches: tests.length > 0 ? (stored) => tests.every((test) => test(stored)) : undefined,
  }
}
