/** Joins what servers publish and what the program's Go types say into Definitions. */
import { printType, specialTypes, type Definition, type Field, type Release } from '../definitions.js'
import type { GoField, GoType, GoTypes } from './go-types.js'
import { referenceOf, type Published, type PublishedSchema } from './published.js'

type Definitions = Map<string, Definition>

const MARKERS = { pointer: '*', slice: '[]', map: '{}' }
const special = new Set<string>(Object.values(specialTypes))
const elementOf = (type: string): string => type.replace(/^[*[\]{}]+/, '')

function typeText(type: GoType): string {
  if ('name' in type) return type.name
  return (MARKERS[type.kind] + typeText(type.element)).replace('[]byte', 'bytes')
}

/** The fields as JSON has them, with those of inlined structs in their place. */
function flatten(fields: GoField[], outer: number[] = []): [string, Field][] {
  return fields.flatMap(({ type, printed, tags }): [string, Field][] => {
    const [name = '', ...options] = (tags.json ?? '').split(',')
    const number = Number(tags.protobuf?.split(',')[1])
    const proto = number ? [...outer, number] : undefined
    if (name === '' && type.kind === 'struct') {
      const inlined = flatten(type.fields(), proto)
      return proto ? inlined : inlined.map(([inner, field]) => [inner, { ...field, proto: undefined }])
    }
    // `omitempty` has no effect on a struct.
    const omitted = options.includes('omitzero') || (options.includes('omitempty') && type.kind !== 'struct')
    const text = typeText(type)
    const goType = printed === printType(text) ? undefined : printed
    return [[name, { type: text, goType, proto, always: omitted ? undefined : true }]]
  })
}

function keywordsOf(property: PublishedSchema, required: boolean): Partial<Field> {
  return {
    required: required || undefined,
    default: typeof property.default === 'object' ? undefined : property.default,
    enum: (property.items ?? property.additionalProperties ?? property).enum,
    listType: property['x-kubernetes-list-type'],
    listKeys: property['x-kubernetes-list-map-keys'],
    mapType: property['x-kubernetes-map-type'],
    patchStrategy: property['x-kubernetes-patch-strategy'],
    mergeKey: property['x-kubernetes-patch-merge-key'],
  }
}

/** Describes the roots and all that they hold, each as the first of the servers that has it does. */
export function describe(roots: string[], servers: Published[], goTypes: GoTypes): Definitions {
  const definitions: Definitions = new Map()
  const pending = new Set(roots)
  for (const name of pending) {
    const published = servers.find((server) => server.has(name))?.get(name)
    if (!published) throw new Error(`no server publishes ${name}`)
    const fields: Record<string, Field> = {}
    for (const [fieldName, field] of flatten(goTypes.fieldsOf(name))) {
      const property = published.properties?.[fieldName]
      if (!property) continue
      // The program may have renamed a type since the last release that served it.
      const reference = referenceOf(property)
      const type = reference ? field.type.replace(elementOf(field.type), reference) : field.type
      const required = published.required?.includes(fieldName) ?? false
      fields[fieldName] = { ...field, type, ...keywordsOf(property, required) }
      if (reference && !special.has(reference)) pending.add(reference)
    }
    definitions.set(name, { mapType: published['x-kubernetes-map-type'], fields })
  }
  dropZeroDefaults(definitions)
  return definitions
}

/** A default of "", 0 or false says something only about the key of a list's items. */
function dropZeroDefaults(definitions: Definitions): void {
  const fields = [...definitions.values()].flatMap((definition) => Object.values(definition.fields))
  const keys = new Set(
    fields.flatMap(({ type, listKeys = [] }) => listKeys.map((key) => definitions.get(elementOf(type))?.fields[key])),
  )
  for (const field of fields) if (!field.default && !keys.has(field)) field.default = undefined
}

/** Marks the fields that a release lacks. Types have been renamed, so both sides are walked along their fields. */
export function markLacking(definitions: Definitions, release: Release, server: Published): void {
  const seen = new Set<string>()
  const walk = (name: string, theirName: string | undefined): void => {
    const theirs = server.get(theirName ?? '')
    if (!theirs || seen.has(`${name} ${theirName}`)) return
    seen.add(`${name} ${theirName}`)
    for (const [fieldName, field] of Object.entries(definitions.get(name)?.fields ?? {})) {
      const property = theirs.properties?.[fieldName]
      if (property) walk(elementOf(field.type), referenceOf(property))
      else field.lacking = [...new Set(field.lacking).add(release)]
    }
  }
  for (const name of definitions.keys()) walk(name, name)
}
