/** Turns schemas into the named definitions of an OpenAPI document. */
import { apiVersionOf } from '../../../apis/meta.js'
import { definitionOf, META, NAME_PREFIX } from '../../../schemas/definitions.js'
import { descriptionOf } from '../../../schemas/descriptions.js'
import { builtInSchema, namedSchema, objectMetaSchema } from '../../../schemas/index.js'
import type { Schema } from '../../../schemas/schema.js'
import { getOwn, type JsonObject } from '../../runtime/json.js'
import type { GroupVersionKind } from '../served-resources.js'

export type Dialect = 'v2' | 'v3'

const KINDS = 'x-kubernetes-group-version-kind'
const mapValues = <T, U>(record: Record<string, T>, change: (value: T, key: string) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]))

const typeMeta = {
  apiVersion: { type: 'string', description: 'The group and version of the schema that this object is written in.' },
  kind: { type: 'string', description: 'What this object is, in CamelCase.' },
} satisfies Record<string, Schema>

/** A whole object, or one embedded in another, has these three fields whatever its schema says. */
const asResource = (schema: Schema): Schema => ({
  ...schema,
  properties: { ...schema.properties, ...typeMeta, metadata: objectMetaSchema() },
})

/** Leaves out what version 2 cannot say, so that no client refuses an object that the server would take. */
function loosenForV2({ allOf, anyOf, oneOf, not, nullable, default: _, ...schema }: Schema): Schema {
  const open = schema['x-kubernetes-preserve-unknown-fields']
  if (nullable || open)
    return { ...schema, type: undefined, items: undefined, properties: undefined, required: undefined }
  const isNullable = (member: Schema | boolean | undefined) => typeof member === 'object' && member.nullable
  const required = schema.required?.filter(
    (name) => !isNullable(getOwn(schema.properties, name) ?? schema.additionalProperties),
  )
  return { ...schema, required: required?.length ? required : undefined }
}

export class Definitions {
  private readonly named = new Map<string, JsonObject>()

  constructor(private readonly dialect: Dialect) {}

  toJSON(): JsonObject {
    return Object.fromEntries([...this.named].sort(([a], [b]) => (a < b ? -1 : 1)))
  }

  /** Adds a kind's definition, and returns its name. */
  addKind(gvk: GroupVersionKind, schema = builtInSchema(apiVersionOf(gvk.group, gvk.version), gvk.kind)): string {
    const name = schema.definition ?? [...gvk.group.split('.').reverse(), gvk.version, gvk.kind].join('.')
    if (schema.definition) this.addBuiltIn(name, schema)
    else this.named.set(name, { ...this.inline(asResource(schema)), type: 'object' })
    this.named.set(name, { ...this.named.get(name), [KINDS]: [gvk] })
    return name
  }

  /** Adds the list of a kind whose definition is called `item`, and returns its name. */
  addList(gvk: GroupVersionKind, item: string): string {
    const name = item.replace(/[^.]+$/, () => gvk.kind)
    const metadata = this.convert(namedSchema(`${META}.ListMeta`))
    this.named.set(name, {
      description: `A list of ${item.split('.').at(-1)} objects.`,
      type: 'object',
      required: ['items'],
      properties: { ...typeMeta, metadata, items: { type: 'array', items: this.reference(item) } },
      [KINDS]: [gvk],
    })
    return name
  }

  reference(name: string): JsonObject {
    return { $ref: `${this.dialect === 'v2' ? '#/definitions' : '#/components/schemas'}/${name}` }
  }

  private addBuiltIn(name: string, schema: Schema, describedByField = false): void {
    if (this.named.has(name)) return
    const definition: JsonObject = {}
    this.named.set(name, definition)
    const short = name.slice(NAME_PREFIX.length)
    const text = descriptionOf(short)
    Object.assign(definition, {
      description: describedByField ? undefined : text?.type,
      ...this.typeOf(schema),
      required: schema.required,
      properties:
        schema.properties && mapValues(schema.properties, (field, key) => this.convert(field, text?.fields[key])),
      'x-kubernetes-map-type': definitionOf(short)?.mapType,
    })
  }

  private typeOf({ type, format }: Schema): JsonObject {
    if (type || !format) return { type, format }
    const isQuantity = format === 'quantity'
    const oneOf = (isQuantity ? ['string', 'number'] : ['integer', 'string']).map((type) => ({ type }))
    return { ...(this.dialect === 'v2' ? { type: 'string' } : { oneOf }), format: isQuantity ? undefined : format }
  }

  private convert(schema: Schema, text?: string): JsonObject {
    const { definition, description = text } = schema
    if (!definition) return this.inline({ ...schema, description })
    // A field without a description borrows its type's. kubectl prints both, so the type then goes without.
    this.addBuiltIn(definition, schema, description === undefined)
    const short = definition.slice(NAME_PREFIX.length)
    const mapType = schema['x-kubernetes-map-type']
    const beside = {
      description: description ?? descriptionOf(short)?.type,
      'x-kubernetes-patch-strategy': schema['x-kubernetes-patch-strategy'],
      'x-kubernetes-map-type': mapType === definitionOf(short)?.mapType ? undefined : mapType,
    }
    // Version 3 ignores whatever stands beside a reference.
    const reference = this.reference(definition)
    return { ...beside, ...(this.dialect === 'v2' ? reference : { allOf: [reference] }) }
  }

  private inline(given: Schema): JsonObject {
    const whole = given['x-kubernetes-embedded-resource'] ? asResource(given) : given
    const schema = this.dialect === 'v2' ? loosenForV2(whole) : whole
    const { properties, items, additionalProperties: values } = schema
    const member = (inner: Schema) => {
      if (!inner.definition) return this.inline(inner)
      this.addBuiltIn(inner.definition, inner)
      return this.reference(inner.definition)
    }
    return {
      ...schema,
      properties: properties && mapValues(properties, (field) => this.convert(field)),
      items: items && member(items),
      additionalProperties: typeof values === 'object' ? member(values) : values,
    }
  }
}
