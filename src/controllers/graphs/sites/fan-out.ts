/** Pure: one name on several targets. The hub can hold only one such object, so an Override carries the differences. */
import { digestOf } from '../../../../apis/cellplane/lookups.js'
import { overrides, type OverrideRule } from '../../../../apis/cellplane/override.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { getOwn, isObject, jsonEqual, type JsonObject } from '../../../runtime/json.js'
import { GraphError } from '../faults.js'

type Operations = NonNullable<OverrideRule['jsonPatch']>

/** What an Override can hold. Known before it is made, because its size is the product of the two. */
const MOST_TARGETS = 250
const MOST_FIELDS = 100

const escaped = (key: string) => key.replaceAll('~', '~0').replaceAll('/', '~1')

/** For each of the values, what turns any of them into it. So the order of two writes on the hub does not matter. */
function differences(values: readonly unknown[], path: string, op: 'add' | 'replace'): Operations[] {
  const [first] = values
  function together<K>(keys: readonly K[], under: (key: K) => Operations[]): Operations[] {
    const all = values.map((): Operations => [])
    for (const key of keys) {
      for (const [i, part] of under(key).entries()) {
        if ((all[i]?.push(...part) ?? 0) <= MOST_FIELDS) continue
        throw new GraphError(`objects of one name may differ in at most ${MOST_FIELDS} fields`)
      }
    }
    return all
  }
  if (values.every((value) => jsonEqual(value, first))) return values.map(() => [])
  if (values.length > MOST_TARGETS) throw new GraphError(`one name may differ on at most ${MOST_TARGETS} targets`)
  if (values.every(isObject)) {
    const keys = [...new Set(values.flatMap(Object.keys))].sort()
    const at = (key: string) => values.map((it) => getOwn(it, key))
    return together(keys, (key) => differences(at(key), `${path}/${escaped(key)}`, 'add'))
  }
  if (Array.isArray(first) && values.every((it): it is unknown[] => Array.isArray(it) && it.length === first.length)) {
    const at = (i: number) => values.map((it) => it[i])
    return together([...first.keys()], (i) => differences(at(i), `${path}/${i}`, 'replace'))
  }
  // A field can be removed only where it is.
  const removal: Operations = [
    { op, path, value: '' },
    { op: 'remove', path },
  ]
  return values.map((value) => (value === undefined || value === null ? removal : [{ op, path, value }]))
}

export const overrideNameOf = ({ apiVersion, kind, metadata }: KubeObject): string =>
  `graph-${digestOf(`${apiVersion}/${kind}/${metadata.name}`)}`

/** Undefined if they are all alike. */
export function overrideFor(variants: readonly { object: KubeObject; target: string }[]): KubeObject | undefined {
  const patches = differences(
    variants.map(({ object }) => object),
    '',
    'add',
  )
  const [first] = variants
  if (!first || !patches[0]?.length) return undefined
  const {
    apiVersion,
    kind,
    metadata: { name, namespace },
  } = first.object
  return {
    apiVersion: overrides.apiVersion,
    kind: overrides.kind,
    metadata: { name: overrideNameOf(first.object), namespace },
    spec: {
      // People's own Overrides come after it.
      priority: -1000,
      resources: [{ apiVersion, kind, name }],
      rules: variants.map(({ target }, i) => ({ targets: { names: [target] }, jsonPatch: patches[i] })),
    },
  }
}

/** What was seen of the shared object, with one variant's values in place of the first's. */
export function asVariant(seen: unknown, first: unknown, own: unknown): unknown {
  if (jsonEqual(first, own)) return seen
  if (Array.isArray(seen) && Array.isArray(first) && Array.isArray(own) && first.length === own.length) {
    return own.map((item, i) => asVariant(seen[i], first[i], item))
  }
  if (!isObject(seen) || !isObject(first) || !isObject(own)) return own
  const at = (object: JsonObject, key: string) => getOwn(object, key)
  const keys = Object.keys({ ...seen, ...own })
  return Object.fromEntries(keys.map((key) => [key, asVariant(at(seen, key), at(first, key), at(own, key))]))
}
