import { errors } from '../../runtime/errors.js'
import { clone, getOwn, isObject, jsonEqual, setOwn, type JsonObject } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { cannotUnmarshal } from './go-text.js'

interface Operation {
  op?: string | null
  path?: string | null
  from?: string | null
  value?: unknown
}

interface Place {
  parent: JsonObject | unknown[]
  key: string
}

/**
 * RFC 6902, with the leniency that clients of kube-apiserver rely on: a missing member of an object reads as null and
 * may be replaced, and a negative index counts from the end of a list.
 */
export function jsonPatch(document: object, operations: unknown): JsonObject {
  let root = clone(document as JsonObject)
  let copiedBytes = 0
  let shiftedItems = 0
  const resizing = (pointer: Operation['path']) => {
    const place = locate(root, pointer)
    if (Array.isArray(place.parent) && place.key !== '-') shiftedItems += place.parent.length
    if (shiftedItems <= limits.jsonPatchShiftedItems) return place
    throw errors.tooLarge(`a JSON patch may shift at most ${limits.jsonPatchShiftedItems} list items`)
  }
  for (const { op, path, from, value = null } of parseOperations(operations)) {
    if (op === 'add') add(resizing(path), clone(value))
    else if (op === 'remove') remove(resizing(path))
    else if (op === 'replace' && path === '' && isObject(value)) root = clone(value)
    else if (op === 'replace') replace(locate(root, path), clone(value))
    else if (op === 'move') {
      const moved = remove(resizing(from))
      add(resizing(path), moved)
    } else if (op === 'copy') {
      const source = read(locate(root, from))
      checkNesting(source)
      copiedBytes += JSON.stringify(source).length
      if (copiedBytes > limits.requestBodyBytes) throw errors.patchRejected()
      add(resizing(path), clone(source))
    } else if (op !== 'test' || !jsonEqual(value, path === '' ? root : read(locate(root, path))))
      throw errors.patchRejected()
  }
  checkNesting(root)
  return root
}

function parseOperations(operations: unknown): Operation[] {
  const malformed = (value: unknown, target: string) =>
    errors.badRequest(`error decoding patch: ${cannotUnmarshal(value, target)}`)
  if (operations === null) return []
  if (!Array.isArray(operations)) throw malformed(operations, 'value of type []handlers.jsonPatchOp')
  const most = limits.jsonPatchOperations
  if (operations.length > most) {
    throw errors.tooLarge(`The allowed maximum operations in a JSON patch is ${most}, got ${operations.length}`)
  }
  return operations.map((operation: unknown) => {
    if (operation === null) return {}
    if (!isObject(operation)) throw malformed(operation, 'value of type handlers.jsonPatchOp')
    for (const field of ['op', 'path', 'from']) {
      const text = operation[field] ?? ''
      if (typeof text !== 'string') throw malformed(text, `struct field jsonPatchOp.${field} of type string`)
    }
    return operation
  })
}

/** Operations can stack values far deeper than any one request body may nest. */
function checkNesting(value: unknown, level = 1): void {
  if (typeof value !== 'object' || value === null) return
  if (level > limits.nestingLevels) {
    throw errors.badRequest(`the patched object is nested more than ${limits.nestingLevels} levels deep`)
  }
  for (const child of Object.values(value)) checkNesting(child, level + 1)
}

function locate(root: JsonObject, pointer: Operation['path']): Place {
  const [first, ...rest] = (pointer ?? '').split('/').slice(1).map(unescapeToken)
  if (first === undefined) throw errors.patchRejected()
  let place: Place = { parent: root, key: first }
  for (const key of rest) {
    const parent = read(place)
    if (!isObject(parent) && !Array.isArray(parent)) throw errors.patchRejected()
    place = { parent, key }
  }
  return place
}

const unescapeToken = (token: string) => token.replaceAll('~1', '/').replaceAll('~0', '~')

function indexIn(length: number, key: string): number {
  const index = /^[+-]?\d+$/.test(key) ? Number(key) : NaN
  if (!(index < length && index >= -length)) throw errors.patchRejected()
  return index < 0 ? index + length : index
}

function read({ parent, key }: Place): unknown {
  return Array.isArray(parent) ? parent[indexIn(parent.length, key)] : (getOwn(parent, key) ?? null)
}

function add({ parent, key }: Place, value: unknown): void {
  if (!Array.isArray(parent)) setOwn(parent, key, value)
  else parent.splice(key === '-' ? parent.length : indexIn(parent.length + 1, key), 0, value)
}

function replace({ parent, key }: Place, value: unknown): void {
  if (Array.isArray(parent)) parent[indexIn(parent.length, key)] = value
  else setOwn(parent, key, value)
}

function remove({ parent, key }: Place): unknown {
  if (Array.isArray(parent)) return parent.splice(indexIn(parent.length, key), 1)[0]
  if (!Object.hasOwn(parent, key)) throw errors.patchRejected()
  const removed = parent[key]
  delete parent[key]
  return removed
}
