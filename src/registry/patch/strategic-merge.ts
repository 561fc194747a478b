import type { Schema } from '../../../schemas/schema.js'
import { errors } from '../../runtime/errors.js'
import { clone, getOwn, isObject, setOwn, type JsonObject } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { cannotUnmarshal, goText, goType } from './go-text.js'
import { arrange, checkOrder, identityOf, positionsIn } from './list-order.js'
import { withoutNulls } from './merge-patch.js'

const PATCH = '$patch'
const RETAIN_KEYS = '$retainKeys'
const SET_ORDER = '$setElementOrder'
const DELETE_FROM = '$deleteFromPrimitiveList'

/** A merge patch in which lists merge item by item where the schema says so, steered by `$` directives. */
export function strategicMergePatch(document: object, patch: unknown, schema: Schema): JsonObject {
  if (patch !== null && !isObject(patch)) {
    throw errors.badRequest(cannotUnmarshal(patch, 'value of type map[string]interface {}'))
  }
  return new Merger().mergeObject(clone(document as JsonObject), clone(patch ?? {}), schema)
}

/** Its methods own their arguments, and change them. */
class Merger {
  private itemsVisited = 0

  mergeObject(target: JsonObject, patch: JsonObject, schema: Schema | undefined): JsonObject {
    if (hasDirective(patch)) return replacementFor(patch)
    if (Object.hasOwn(patch, RETAIN_KEYS)) retainKeys(target, patch)
    for (const key of Object.keys(patch)) {
      if (key.startsWith(SET_ORDER)) this.mergeInOrder(target, patch, key, schema)
    }
    for (const [key, value] of Object.entries(patch)) {
      if (key.startsWith(DELETE_FROM)) this.deleteFromList(target, fieldAfter(DELETE_FROM, key), value)
      else if (value === null) delete target[key]
      else setOrDelete(target, key, this.mergeValue(getOwn(target, key), value, fieldSchema(schema, key)))
    }
    return target
  }

  private mergeValue(current: unknown, patch: unknown, schema: Schema | undefined): unknown {
    if (isObject(current) && isObject(patch)) {
      return hasStrategy(schema, 'replace') ? patch : this.mergeObject(current, patch, schema)
    }
    if (!Array.isArray(current) || !Array.isArray(patch)) return withoutDirectives(withoutNulls(patch))
    return hasStrategy(schema, 'merge') ? this.mergeList(current, patch, schema).merged : patch
  }

  /** `unordered` is the merged list while new items still stand at its end. */
  private mergeList(current: unknown[], patch: unknown[], schema: Schema | undefined) {
    this.visit(current)
    const mergeKey = schema?.['x-kubernetes-patch-merge-key']
    const objects = objectsIn(current, patch)
    if (!objects) {
      const unordered = [...new Set([...current, ...patch])]
      return { unordered, merged: arrange(unordered, patch, current, undefined) }
    }
    if (mergeKey === undefined) throw errors.badRequest('cannot merge lists without merge key')
    const { kept, changes } = followListDirectives(...objects, mergeKey)
    const unordered = [...kept]
    const positions = positionsIn(kept, mergeKey)
    for (const change of changes) {
      const identity = identityOf(change, mergeKey)
      const position = positions.get(identity) ?? unordered.length
      const existing = unordered[position]
      positions.set(identity, position)
      unordered[position] = existing ? this.mergeObject(existing, change, schema?.items) : change
    }
    return { unordered, merged: arrange(unordered, changes, kept, mergeKey) }
  }

  private mergeInOrder(target: JsonObject, patch: JsonObject, directive: string, parent: Schema | undefined): void {
    const order = asList(patch[directive])
    const key = fieldAfter(SET_ORDER, directive)
    const current = Object.hasOwn(target, key) ? asList(target[key]) : undefined
    const changes = Object.hasOwn(patch, key) ? asList(patch[key]) : undefined
    delete patch[directive]
    delete patch[key]
    const schema = fieldSchema(parent, key)
    const mergeKey = schema?.['x-kubernetes-patch-merge-key']
    checkOrder(changes ?? [], order, mergeKey)
    let previous = current ?? []
    let items = current ? (changes ?? current) : changes && asList(withoutDirectives(changes))
    if (current && changes && hasStrategy(schema, 'merge')) {
      const { merged, unordered } = this.mergeList(current, changes, schema)
      items = merged
      // As in kube-apiserver, a new item that fills the room of a deleted one counts as having stood last.
      if (!changes.some((item) => hasDirective(item) && item[PATCH] === 'replace')) {
        previous = unordered.slice(0, current.length)
      }
    }
    if (items) setOwn<unknown>(target, key, arrange(this.visit(items), order, previous, mergeKey))
  }

  private deleteFromList(target: JsonObject, key: string, values: unknown): void {
    const current = getOwn(target, key)
    if (values === null) delete target[key]
    if (!Array.isArray(current) || !Array.isArray(values)) return
    const unwanted = new Set(values)
    const kept = this.visit(current).filter((item) => !unwanted.has(item))
    setOwn<unknown>(target, key, kept)
  }

  /** A patch that names one item over and over would walk that item's lists each time. */
  private visit(list: unknown[]): unknown[] {
    this.itemsVisited += list.length
    if (this.itemsVisited <= limits.strategicMergeItems) return list
    throw errors.tooLarge(`a strategic merge patch may visit at most ${limits.strategicMergeItems} list items`)
  }
}

const hasDirective = (value: unknown): value is JsonObject => isObject(value) && Object.hasOwn(value, PATCH)

const hasStrategy = (schema: Schema | undefined, strategy: string) =>
  schema?.['x-kubernetes-patch-strategy']?.includes(strategy) ?? false

const unknownDirective = (patch: JsonObject) =>
  errors.badRequest(`unknown patch type: ${goText(patch[PATCH])} in map: ${goText(patch)}`)

function fieldSchema(schema: Schema | undefined, key: string): Schema | undefined {
  const others = schema?.additionalProperties
  return getOwn(schema?.properties, key) ?? (typeof others === 'object' ? others : undefined)
}

function setOrDelete(target: JsonObject, key: string, value: unknown): void {
  if (value === undefined) delete target[key]
  else setOwn<unknown>(target, key, value)
}

function asList(value: unknown): unknown[] {
  if (Array.isArray(value)) return value
  throw errors.badRequest(`expected a []interface {}, but received a ${goType(value)}`)
}

function fieldAfter(directive: string, key: string): string {
  if (key[directive.length] === '/') return key.slice(directive.length + 1)
  const subject = directive === SET_ORDER ? 'setElementOrder list' : 'primitive list'
  throw errors.badRequest(`invalid patch format of ${subject}`)
}

function replacementFor(patch: JsonObject): JsonObject {
  const { [PATCH]: directive, ...rest } = patch
  if (directive === 'replace') return rest
  if (directive === 'delete') return {}
  throw unknownDirective(patch)
}

function retainKeys(target: JsonObject, patch: JsonObject): void {
  const names = patch[RETAIN_KEYS]
  delete patch[RETAIN_KEYS]
  const retained = new Set(Array.isArray(names) ? names : [])
  const isAllowed = (key: string) =>
    retained.has(key) || patch[key] === null || key.startsWith(SET_ORDER) || key.startsWith(DELETE_FROM)
  if (!Array.isArray(names) || !Object.keys(patch).every(isAllowed)) {
    throw errors.badRequest('invalid patch format of retainKeys')
  }
  for (const key of Object.keys(target)) if (!retained.has(key)) delete target[key]
}

/** Where there is nothing to patch, an object that carries `$patch` stands for nothing. */
function withoutDirectives(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((item) => item !== undefined)
  if (!isObject(value)) return value
  if (Object.hasOwn(value, PATCH)) return undefined
  for (const key of Object.keys(value)) setOrDelete(value, key, withoutDirectives(value[key]))
  return value
}

/** Both lists, if they hold objects; undefined if they hold scalars. */
function objectsIn(current: unknown[], patch: unknown[]): [JsonObject[], JsonObject[]] | undefined {
  const types = new Set([...current, ...patch].map(goType))
  if (types.size > 1) throw errors.badRequest(`list element types are not identical: ${goText([current, patch])}`)
  if (types.has(goType([]))) throw errors.patchRejected()
  return types.has(goType({})) ? [current.filter(isObject), patch.filter(isObject)] : undefined
}

/** The items that stay, and those to merge into them. */
function followListDirectives(current: JsonObject[], patch: JsonObject[], mergeKey: string) {
  const changes = patch.filter((item) => !Object.hasOwn(item, PATCH))
  const deleted = new Set<unknown>()
  let replaces = false
  for (const item of patch.filter(hasDirective)) {
    if (item[PATCH] === 'delete') deleted.add(identityOf(item, mergeKey))
    else if (item[PATCH] === 'replace') replaces = true
    else if (item[PATCH] === 'merge') throw errors.badRequest('merging lists cannot yet be specified in the patch')
    else throw unknownDirective(item)
  }
  if (replaces) return { kept: changes, changes: [] }
  return { kept: current.filter((item) => !deleted.has(getOwn(item, mergeKey))), changes }
}
