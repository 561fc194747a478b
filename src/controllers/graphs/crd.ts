/** Pure: the CustomResourceDefinition of a graph's kind. */
import { conditions } from '../../../apis/fields.js'
import type { GraphDefinition, GraphSpec } from '../../../apis/kro/definition.js'
import { INSTANCE_CATEGORY } from '../../../apis/kro/names.js'
import type { ObjectMeta } from '../../../apis/meta.js'
import type { Schema } from '../../../schemas/schema.js'
import { defaultNames } from '../../registry/kinds/apiextensions/definition.js'
import type { CrdSpec } from '../../registry/kinds/apiextensions/index.js'
import { clone, getOwn } from '../../runtime/json.js'
import type { Graph } from './compile/graph.js'
import { pluralOf } from './compile/names.js'
import { definitionLabels } from './marks.js'

const COLUMNS = [
  { name: 'State', type: 'string', jsonPath: '.status.state' },
  { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
]

export const crdNameOf = ({ schema: { kind, group } }: GraphSpec): string => `${pluralOf(kind)}.${group}`

export function crdOf(definition: GraphDefinition, graph: Graph): { metadata: ObjectMeta; spec: CrdSpec } {
  const { kind, group, scope, apiVersion, shortNames, categories = [], ...rest } = definition.spec.schema
  const { metadata = {}, additionalPrinterColumns = COLUMNS } = rest
  const names = {
    kind,
    plural: pluralOf(kind),
    shortNames,
    categories: [...new Set([...categories, INSTANCE_CATEGORY])],
  }
  defaultNames(names)
  const properties = {
    ...graph.status.properties,
    state: { type: 'string', description: 'IN_PROGRESS, ACTIVE, DELETING or ERROR.' },
    conditions: conditions('How the instance stands.').schema,
  } satisfies Schema['properties']
  const openAPIV3Schema: Schema = {
    type: 'object',
    properties: { spec: graph.spec, status: { type: 'object', properties } },
    required: graph.spec.required && ['spec'],
  }
  const version = { name: apiVersion, served: true, storage: true, subresources: { status: {} } }
  return clone({
    metadata: {
      name: crdNameOf(definition.spec),
      labels: { ...metadata.labels, ...definitionLabels(definition) },
      annotations: metadata.annotations,
    },
    spec: {
      group,
      scope,
      names,
      conversion: { strategy: 'None' },
      versions: [{ ...version, additionalPrinterColumns, schema: { openAPIV3Schema } }],
    },
  })
}

const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems'] as const
const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems'] as const

function tightenings(old: Schema, next: Schema): string[] {
  const isNarrower = next.enum && (!old.enum || old.enum.some((value) => !next.enum?.includes(value)))
  return [
    ...LOWER_BOUNDS.filter((key) => (next[key] ?? -Infinity) > (old[key] ?? -Infinity)),
    ...UPPER_BOUNDS.filter((key) => (next[key] ?? Infinity) < (old[key] ?? Infinity)),
    ...(isNarrower ? ['enum'] : []),
    ...(next.pattern && next.pattern !== old.pattern ? ['pattern'] : []),
  ]
}

function newDemands(old: Schema, next: Schema, path: string): string[] {
  return (next.required ?? []).flatMap((key) => {
    const [before, hasDefault] = [getOwn(old.properties, key), getOwn(next.properties, key)?.default !== undefined]
    if (!before) return hasDefault ? [] : [`${path}.${key} is new and required`]
    if (!old.required?.includes(key)) return [`${path}.${key} becomes required`]
    return before.default !== undefined && !hasDefault ? [`${path}.${key} loses its default`] : []
  })
}

const valuesOf = ({ items, additionalProperties: others }: Schema) =>
  items ?? (typeof others === 'object' ? others : undefined)

/** The changes by which a stored instance could become invalid, or lose a field. */
export function breakingChanges(old: Schema, next: Schema, path = 'spec'): string[] {
  const [oldValues, nextValues] = [valuesOf(old), valuesOf(next)]
  const closes = old['x-kubernetes-preserve-unknown-fields'] && !next['x-kubernetes-preserve-unknown-fields']
  if (old.type !== next.type || !oldValues !== !nextValues || closes) return [`${path} changes its type`]
  return [
    ...tightenings(old, next).map((key) => `${path} gets a stricter ${key}`),
    ...newDemands(old, next, path),
    ...(oldValues && nextValues ? breakingChanges(oldValues, nextValues, `${path}[*]`) : []),
    ...Object.entries(old.properties ?? {}).flatMap(([key, before]) => {
      const after = getOwn(next.properties, key)
      return after ? breakingChanges(before, after, `${path}.${key}`) : [`${path}.${key} is removed`]
    }),
  ]
}
