import type { Schema } from '../../../schemas/schema.js'
import { getOwn } from '../../runtime/json.js'
import { memberSchema } from './schema.js'

interface FieldPath {
  keys: string[]
  /** As an error names it below its parent: `.limits[cpu]`. */
  suffix: string
  schema: Schema
}

const STEP = /\.([^.[\]]+)|\['((?:[^'\\]|\\.)*)'\]/y

/** Follows a path such as `.spec.limits['a.b']` through a schema. Gives a problem, as text, if it leads nowhere. */
export function resolveFieldPath(path: string, root: Schema): FieldPath | string {
  const found: FieldPath = { keys: [], suffix: '', schema: root }
  for (let at = 0; at < path.length; at = STEP.lastIndex) {
    STEP.lastIndex = at
    const [, plain, quoted] = STEP.exec(path) ?? []
    const key = plain ?? quoted?.replace(/\\(.)/g, '$1')
    if (key === undefined) return `expected [ or . but got: ${/^.[^.[\]]*/s.exec(path.slice(at))?.[0]}`
    const schema = memberSchema(found.schema, key)
    if (!schema) return 'does not refer to a valid field'
    found.keys.push(key)
    found.suffix += getOwn(found.schema.properties, key) ? `.${key}` : `[${key}]`
    found.schema = schema
  }
  return found
}
