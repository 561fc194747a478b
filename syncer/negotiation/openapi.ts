import type { Shape } from '../../apis/cellplane/syncer-protocol.js'
import { apiVersionOf } from '../../apis/meta.js'
import type { Schema } from '../../schemas/schema.js'
import { shapeOf } from '../../schemas/shape.js'
import { hasCode, type ApiClient } from '../../src/runtime/client.js'
import { getOwn } from '../../src/runtime/json.js'
import { apiPath, type Endpoint } from './discovery.js'

interface Definition extends Schema {
  $ref?: string
  allOf?: Definition[]
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[]
}

/** OpenAPI v2 has `definitions`, and v3 `components`. */
interface OpenApiDocument {
  definitions?: Record<string, Definition>
  components?: { schemas?: Record<string, Definition> }
}

type KindName = Pick<Endpoint, 'apiVersion' | 'kind'>

export const kindKey = ({ apiVersion, kind }: KindName): string => `${apiVersion} ${kind}`

/** Published as text, though it takes numbers too. */
const QUANTITY = 'io.k8s.apimachinery.pkg.api.resource.Quantity'

function resolver(definitions: Record<string, Definition>): (definition: Definition) => Schema {
  const resolved = new Map<string, Schema>([[QUANTITY, {}]])

  function named(name: string): Schema {
    const known = resolved.get(name)
    if (known) return known
    // Registered before it is filled in, because a definition may contain itself.
    const schema: Schema = {}
    resolved.set(name, schema)
    return Object.assign(schema, resolve(getOwn(definitions, name) ?? {}))
  }

  function resolve(definition: Definition): Schema {
    const reference = definition.$ref ?? definition.allOf?.[0]?.$ref
    if (reference) return named(reference.slice(reference.lastIndexOf('/') + 1))
    const { properties, items, additionalProperties: values } = definition
    const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, resolve(field)] as const)
    return {
      ...definition,
      type: definition.type ?? (properties && 'object'),
      properties: properties && Object.fromEntries(fields),
      items: items && resolve(items),
      additionalProperties: typeof values === 'object' ? resolve(values) : values,
    }
  }
  return resolve
}

/** By `kindKey`. A wanted kind that the document does not describe is there too, without a shape. */
export function shapesIn(document: OpenApiDocument, wanted: readonly KindName[]): Map<string, Shape | undefined> {
  const definitions = document.definitions ?? document.components?.schemas ?? {}
  const resolve = resolver(definitions)
  const shapes = new Map<string, Shape | undefined>(wanted.map((kind) => [kindKey(kind), undefined]))
  for (const definition of Object.values(definitions)) {
    for (const { group, version, kind } of definition['x-kubernetes-group-version-kind'] ?? []) {
      const key = kindKey({ apiVersion: apiVersionOf(group, version), kind })
      if (shapes.has(key)) shapes.set(key, shapeOf(resolve(definition)))
    }
  }
  return shapes
}

interface Index {
  paths?: Record<string, { serverRelativeURL?: string }>
}

interface Extract {
  etag?: string
  shapes: Map<string, Shape | undefined>
}

const V2 = '/openapi/v2'

function unlessUnpublished(error: unknown): undefined {
  if (hasCode(error, 404)) return undefined
  throw error
}

/** Reads a cluster's OpenAPI. It keeps the shapes that were asked for, and fetches a document only if it has changed. */
export class ClusterShapes {
  #extracts = new Map<string, Extract>()

  constructor(private readonly client: ApiClient) {}

  /** By `kindKey`. A kind without a published schema has an open shape; one whose document fails is left out. */
  async read(wanted: readonly KindName[]): Promise<{ shapes: Map<string, Shape>; failure?: unknown }> {
    const index = await this.client.request<Index>('GET', '/openapi/v3').catch(unlessUnpublished)
    const byUrl = new Map<string, KindName[]>()
    for (const kind of wanted) {
      const url = getOwn(index?.paths, apiPath(kind.apiVersion).slice(1))?.serverRelativeURL ?? V2
      // Behind a gateway the URL may repeat the prefix that the client adds.
      const path = url.slice(url.indexOf('/openapi/'))
      byUrl.set(path, [...(byUrl.get(path) ?? []), kind])
    }

    const shapes = new Map<string, Shape>()
    let failure: unknown
    for (const [url, kinds] of byUrl) {
      try {
        const extract = await this.#extract(url, kinds)
        this.#extracts.set(url, extract)
        for (const key of kinds.map(kindKey)) shapes.set(key, extract.shapes.get(key) ?? {})
      } catch (error) {
        failure = error
      }
    }
    this.#extracts = new Map([...this.#extracts].filter(([url]) => byUrl.has(url)))
    return { shapes, failure }
  }

  async #extract(url: string, kinds: readonly KindName[]): Promise<Extract> {
    const cached = this.#extracts.get(url)
    const usable = cached && kinds.every((kind) => cached.shapes.has(kindKey(kind))) ? cached : undefined
    if (usable && url.includes('hash=')) return usable
    const changed = await this.client.getIfChanged<OpenApiDocument>(url, usable?.etag)
    if (!changed) return usable ?? { shapes: new Map() }
    return { etag: changed.etag, shapes: shapesIn(changed.document, kinds) }
  }
}
