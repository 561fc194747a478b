/** The documents under /openapi. Workspaces that serve the same kinds share one cached copy. */
import { createHash } from 'node:crypto'
import type { Kind } from '../../registry/kind.js'
import type { JsonObject } from '../../runtime/json.js'
import { pathOf, servedVersions, type ServedVersion } from '../served-resources.js'
import { Definitions } from './definitions.js'
import { pathsOf } from './paths.js'

interface OpenApiDocument {
  contentType: string
  body: Buffer
  /** In quotes, as the header has it. */
  etag: string
}

const JSON_TYPE = 'application/json'
const GNOSTIC_TYPE = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf'
const CACHE_BYTES = 16 * 1024 * 1024
const info = { title: 'Kubernetes', version: '1.34' }

const kindIds = new WeakMap<Kind, number>()
let nextKindId = 0
/** Least recently used first. */
const cache = new Map<string, OpenApiDocument>()
let cachedBytes = 0

function idOf(kind: Kind): number | undefined {
  if (!kindIds.has(kind)) kindIds.set(kind, nextKindId++)
  return kindIds.get(kind)
}

function documentOf(contentType: string, body: Buffer): OpenApiDocument {
  return { contentType, body, etag: `"${createHash('sha256').update(body).digest('hex').toUpperCase()}"` }
}

const asJson = (value: JsonObject): OpenApiDocument => documentOf(JSON_TYPE, Buffer.from(JSON.stringify(value)))

function cached(form: string, versions: ServedVersion[], build: () => OpenApiDocument): OpenApiDocument {
  const key = `${form} ${versions.flatMap(({ resources }) => resources.map(({ kind }) => idOf(kind))).join()}`
  const document = cache.get(key) ?? build()
  if (!cache.delete(key)) cachedBytes += document.body.length
  cache.set(key, document)
  for (const [oldest, { body }] of cache) {
    if (cachedBytes <= CACHE_BYTES || oldest === key) break
    cache.delete(oldest)
    cachedBytes -= body.length
  }
  return document
}

function version2(versions: ServedVersion[]): JsonObject {
  const definitions = new Definitions('v2')
  const paths = pathsOf(versions, definitions, 'v2')
  return { swagger: '2.0', info, paths, definitions: definitions.toJSON() }
}

function version3(served: ServedVersion): OpenApiDocument {
  return cached(pathOf(served), [served], () => {
    const schemas = new Definitions('v3')
    return asJson({ openapi: '3.0.0', info, paths: pathsOf([served], schemas, 'v3'), components: { schemas } })
  })
}

function version3Index(versions: ServedVersion[]): OpenApiDocument {
  const entries = versions.map((served) => {
    const hash = version3(served).etag.slice(1, -1)
    return [pathOf(served), { serverRelativeURL: `/openapi/v3/${pathOf(served)}?hash=${hash}` }] as const
  })
  return asJson({ paths: Object.fromEntries(entries) })
}

/** The document at a path below /openapi, such as `['v3', 'apis', 'apps', 'v1']`, or undefined if there is none. */
export async function openApiDocument(
  kinds: readonly Kind[],
  segments: readonly string[],
  accept: string,
): Promise<OpenApiDocument | undefined> {
  const versions = servedVersions(kinds)
  const path = segments.join('/')
  if (path === 'v3') return cached('index', versions, () => version3Index(versions))
  if (path !== 'v2') {
    const served = versions.find((candidate) => `v3/${pathOf(candidate)}` === path)
    return served && version3(served)
  }
  if (!accept.includes('proto-openapi.spec.v2')) return cached('v2', versions, () => asJson(version2(versions)))
  const { encodeGnostic } = await import('./gnostic.js')
  return cached('gnostic', versions, () => documentOf(GNOSTIC_TYPE, encodeGnostic(version2(versions))))
}
