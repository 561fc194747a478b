import type { LabelSelector } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { matchesSelector, parseLabelSelector } from '../runtime/selectors.js'
import type { Change, WatchOptions } from '../storage/store.js'
import { fromStorage, type Api } from './api.js'
import type { Scope } from './keys.js'
import { labelsOfEntry, type Stored } from './stored.js'

/** The objects that a list or a watch is about. */
export interface Selection extends Scope {
  api: Api
  /** Set where the selectors admit only this name, so that one key can be read instead of a range. */
  name?: string
  /** Narrows a list within one namespace to the names that start so. */
  namePrefix?: string
  /** Unset: everything in the scope. */
  matches?: (stored: Stored) => boolean
  /** Spares a watch the changes to objects that lack a label which it demands. */
  route?: WatchOptions['route']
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

/** Each `key=value` that the object has or had. */
function byLabels({ current, previous }: Change): string[] {
  const pairs = new Set<string>()
  for (const entry of [current, previous]) {
    for (const [key, value] of Object.entries((entry && labelsOfEntry(entry)) ?? {})) pairs.add(`${key}=${value}`)
  }
  return [...pairs]
}

function routeFor({ matchExpressions }: LabelSelector): Selection['route'] {
  // Of several, the last tends to be the narrowest, as in `app=shop,instance=blue`.
  const demand = matchExpressions?.findLast(({ operator, values }) => operator === 'In' && values?.length === 1)
  return demand && { by: byLabels, value: `${demand.key}=${demand.values?.[0]}` }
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
  const selector = selectors.labelSelector ? parseLabelSelector(selectors.labelSelector) : undefined
  if (selector) tests.unshift((stored) => matchesSelector(selector, stored.labels))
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
    route: selector && routeFor(selector),
    matches: tests.length > 0 ? (stored) => tests.every((test) => test(stored)) : undefined,
  }
}
