/** Pure: one API from the definitions that several clusters have of it. */
import type { Schema } from '../../../schemas/schema.js'
import type { CrdSpec, CrdVersion } from '../../registry/kinds/apiextensions/index.js'
import { compareVersions } from '../../runtime/api-versions.js'
import { getOwn, jsonEqual } from '../../runtime/json.js'

const OPEN = 'x-kubernetes-preserve-unknown-fields'
const ANYTHING: Schema = { [OPEN]: true }

const valuesOf = ({ additionalProperties: values }: Schema) => (typeof values === 'object' ? values : undefined)

/** Whether values of the one could not even be read as values of the other. */
const clashes = (a: Schema, b: Schema) =>
  a.type !== b.type ||
  a['x-kubernetes-int-or-string'] !== b['x-kubernetes-int-or-string'] ||
  !valuesOf(a) !== !valuesOf(b)

/** `base` with the fields of both, where `merge` settles each field that both have. */
function withFieldsOf(base: Schema, a: Schema, b: Schema, merge: (a: Schema, b: Schema) => Schema): Schema {
  const both = (x?: Schema, y?: Schema) => (x && y ? merge(x, y) : (x ?? y))
  const names = [...new Set([...Object.keys(a.properties ?? {}), ...Object.keys(b.properties ?? {})])].sort()
  const members = names.map((name) => [name, both(getOwn(a.properties, name), getOwn(b.properties, name))])
  return {
    ...base,
    properties: names.length > 0 ? (Object.fromEntries(members) as Schema['properties']) : undefined,
    items: both(a.items, b.items),
    additionalProperties: both(valuesOf(a), valuesOf(b)) ?? base.additionalProperties,
    [OPEN]: a[OPEN] ?? b[OPEN],
  }
}

/** Admits what either admits: only the constraints that both have remain, and each cluster checks its own. */
function union(a: Schema, b: Schema): Schema {
  if (clashes(a, b)) return ANYTHING
  const agreed = Object.entries(a).filter(
    ([key, value]) => key === 'description' || jsonEqual(value, b[key as keyof Schema]),
  )
  const required = a.required?.filter((name) => b.required?.includes(name))
  const base: Schema = { ...Object.fromEntries(agreed), required: required?.length ? required : undefined }
  base.nullable = a.nullable ?? b.nullable
  if (!base['x-kubernetes-list-map-keys'] && base['x-kubernetes-list-type'] === 'map')
    delete base['x-kubernetes-list-type']
  return withFieldsOf(base, a, b, union)
}

/** The present schema, with room for every field that stored objects may have from an earlier one. */
function keeping(present: Schema, earlier: Schema): Schema {
  return clashes(present, earlier) ? ANYTHING : withFieldsOf(present, present, earlier, keeping)
}

/** Whether the two can be versions of one API. */
export const isSameApi = (a: CrdSpec, b: CrdSpec): boolean => a.scope === b.scope && a.names.kind === b.names.kind

const servedIn = ({ versions = [] }: CrdSpec) => versions.filter(({ served }) => served)
const schemaOf = ({ schema }: CrdVersion): Schema => schema?.openAPIV3Schema ?? {}

/**
 * The hub cannot call a cluster's conversion webhook, so all versions share one schema that has the fields of each. An
 * object then opens in any version, whichever it was stored in. Neither a version nor a field is ever taken away.
 */
export function mergeDefinitions([first, ...others]: [CrdSpec, ...CrdSpec[]], earlier?: CrdSpec): CrdSpec {
  const present = [first, ...others].flatMap(servedIn).sort((a, b) => compareVersions(a.name, b.name))
  const past = earlier?.versions ?? []
  const schema = past.slice(0, 1).map(schemaOf).reduce(keeping, present.map(schemaOf).reduce(union))
  const all = [...present, ...past]
  const names = [...new Set(all.map(({ name }) => name))].sort(compareVersions)
  const status = all.some(({ subresources }) => subresources?.status) ? {} : undefined
  const versions = names.map((name, i): CrdVersion => {
    const version = all.find((candidate) => candidate.name === name)
    const subresources = { ...version?.subresources, status }
    return { ...version, name, served: true, storage: i === 0, subresources, schema: { openAPIV3Schema: schema } }
  })
  return { group: first.group, scope: first.scope, names: earlier?.names ?? first.names, versions }
}
