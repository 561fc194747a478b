/** Writes JSON Schemas of our kinds, for editors, into dist/json-schemas/. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { objectMetaSchema } from '../schemas/index.js'
import type { Schema } from '../schemas/schema.js'
import type { Api } from '../src/registry/api.js'
import { ownApis } from './own-apis.js'

const DRAFT = 'http://json-schema.org/draft-07/schema#'
const FOLDER = 'dist/json-schemas'

const mapValues = <T>(object: Record<string, T>, map: (value: T) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]))

/** A field that the hub would drop is an error here, so that an editor marks a misspelt one. */
function translate(schema: Schema): object {
  const { definition, nullable, format, type, properties, items, additionalProperties, required, ...rest } = schema
  const isOpen = schema['x-kubernetes-preserve-unknown-fields'] || !properties
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([keyword]) => !keyword.startsWith('x-'))),
    type: schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : nullable && type ? [type, 'null'] : type,
    properties: properties && mapValues(properties, translate),
    required: required?.filter((name) => properties?.[name]?.default === undefined),
    items: items && translate(items),
    additionalProperties:
      typeof additionalProperties === 'object' ? translate(additionalProperties) : isOpen ? undefined : false,
  }
}

const typeOf = ({ apiVersion, kind }: Api) => ({ apiVersion: { const: apiVersion }, kind: { const: kind.kind } })

function schemaOf(api: Api): object {
  const { properties, required = [], ...rest } = api.version.schema()
  const whole = { ...rest, properties: { ...properties, metadata: objectMetaSchema() } }
  const translated = translate(whole) as { properties: object }
  return {
    ...translated,
    title: api.kind.kind,
    properties: { ...translated.properties, ...typeOf(api) },
    required: ['apiVersion', 'kind', ...required],
  }
}

/** By path. The files of single kinds lie as kubeconform looks for them; `all.json` lets other kinds pass. */
export function jsonSchemas(): Record<string, object> {
  const pathOf = ({ group, kind, version }: Api) => `${group}/${kind.kind.toLowerCase()}_${version.name}.json`
  const allOf = ownApis.map((api) => ({
    if: { type: 'object', properties: typeOf(api), required: ['apiVersion', 'kind'] },
    then: { $ref: pathOf(api) },
  }))
  const singles = ownApis.map((api) => [pathOf(api), { $schema: DRAFT, ...schemaOf(api) }])
  return { ...Object.fromEntries(singles), 'all.json': { $schema: DRAFT, allOf } }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  rmSync(FOLDER, { recursive: true, force: true })
  for (const [path, schema] of Object.entries(jsonSchemas())) {
    mkdirSync(dirname(`${FOLDER}/${path}`), { recursive: true })
    writeFileSync(`${FOLDER}/${path}`, `${JSON.stringify(schema)}\n`)
  }
}
