/** Pure: one name on several targets. The hub can hold only one such object, so an Override carries the differences. */
import { digestOf } from '../../../../apis/cellplane/lookups.js'
import { overrides, type OverrideRule } from '../../../../apis/cellplane/override.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { getOwn, isObject, jsonEqual, type JsonObject } from '../../../runtime/json.js'

type Operations = NonNullable<OverrideRule['jsonPatch']>

const escaped = (key: string) => key.replaceAll('~', '~0').replaceAll('/', '~1')

/** For each of the values, what turns any of them into it. So the order of two writes on the hub does not matter. */
function differences(values: readonly unknown[], path: string, op: 'add' | 'replace'): Operations[] {
  const [first] = values
  const together = (parts: Operations[][]) => values.map((_, i) => parts.flatMap((part) => part[i] ?? []))
  if (values.every((value) => jsonEqual(value, first))) return values.map(() => [])
  if (values.every(isObject)) {
    const keys = [...new Set(values.flatMap(Object.keys))].sort()
    return together(
      keys.map((key) =>
        differences(
          values.map((it) => getOwn(it, key)),
          `${path}/${escaped(key)}`,
          'add',
        ),
      ),
    )
  }
  if (Array.isArray(first) && values.every((it): it is unknown[] => Array.isArray(it) && it.length === first.length)) {
    return together(
      first.map((_, i) =>
        differences(
          values.map((it) => it[i]),
          `${path}/${i}`,
          'replace',
        ),
      ),
    )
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
