/** Places within an object. */
import { getOwn, isObject, setOwn } from '../../src/runtime/json.js'

export type Steps = readonly (string | number)[]

function child(value: unknown, step: string | number): unknown {
  if (Array.isArray(value)) return typeof step === 'number' ? value[step] : undefined
  return isObject(value) ? getOwn(value, String(step)) : undefined
}

export const at = (root: unknown, steps: Steps): unknown => steps.reduce(child, root)

/** Sets a field of an object within `root`. Undefined leaves it out of the JSON. */
export function put(root: unknown, steps: Steps, value: unknown): void {
  const parent = at(root, steps.slice(0, -1))
  if (isObject(parent)) setOwn(parent, String(steps.at(-1)), value)
}

const UNDECLARED = /(?:^|\s)(\.\S.*): field not declared in schema$/gm
const SELECTOR = /^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]/
const KEY = /([^=,]+)=("(?:[^"\\]|\\.)*"|[^,]*)/g

/** `3`, or keys as in `containerPort=80,protocol="TCP"`. The server fills in keys that have a default. */
function indexOf(list: unknown[], selector: string): number {
  if (/^\d+$/.test(selector)) return Number(selector)
  const keys = [...selector.matchAll(KEY)]
  return list.findIndex((item) =>
    keys.every(([, key = '', text]) => child(item, key) === undefined || JSON.stringify(child(item, key)) === text),
  )
}

/** Follows a path as server-side apply writes it, such as `.spec.containers[name="web"].resizePolicy`. */
function follow(value: unknown, path: string): Steps | undefined {
  if (path === '') return []
  const options: [step: string | number, length: number][] = []
  const selector = SELECTOR.exec(path)
  if (Array.isArray(value) && selector) options.push([indexOf(value, selector[1] ?? ''), selector[0].length])
  // Keys may hold dots, so only the object can tell where one ends.
  for (const key of isObject(value) ? Object.keys(value) : []) {
    if (path.startsWith(`.${key}`)) options.push([key, key.length + 1])
  }
  for (const [step, length] of options) {
    const rest = follow(child(value, step), path.slice(length))
    if (rest) return [step, ...rest]
  }
  return undefined
}

/** The fields of `object` that a refusal of server-side apply calls undeclared. It may not name all that are. */
export function undeclaredFields(message: string, object: unknown): Steps[] {
  const found = [...message.matchAll(UNDECLARED)].map(([, path = '']) => follow(object, path))
  return found.filter((steps) => steps !== undefined).filter((steps) => at(object, steps) !== undefined)
}
