/** What a running kube-apiserver publishes about its types. */
import { execFileSync } from 'node:child_process'
import { NAME_PREFIX } from '../definitions.js'
import type { Schema } from '../schema.js'

export interface PublishedSchema extends Schema {
  $ref?: string
  allOf?: PublishedSchema[]
  items?: PublishedSchema
  additionalProperties?: PublishedSchema
  properties?: Record<string, PublishedSchema>
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[]
}

export type Published = Map<string, PublishedSchema>
type Schemas = Record<string, PublishedSchema>

function get<T>(kubeconfig: string, path: string): T {
  const args = ['--kubeconfig', kubeconfig, 'get', '--raw', path]
  return JSON.parse(execFileSync('kubectl', args, { encoding: 'utf8', maxBuffer: 1 << 28 })) as T
}

const byName = (schemas: Schemas): Published =>
  new Map(Object.entries(schemas).map(([name, schema]) => [name.replace(NAME_PREFIX, ''), schema]))

export const readOpenApiV2 = (kubeconfig: string): Published =>
  byName(get<{ definitions: Schemas }>(kubeconfig, '/openapi/v2').definitions)

/** Only version 3 has defaults. */
export function readOpenApiV3(kubeconfig: string): Published {
  const paths = Object.keys(get<{ paths: object }>(kubeconfig, '/openapi/v3').paths)
  const documents = paths
    .filter((path) => /^apis?\/(.+\/)?v\d\w*$/.test(path))
    .map((path) => get<{ components: { schemas: Schemas } }>(kubeconfig, `/openapi/v3/${path}`))
  return new Map(documents.flatMap((document) => [...byName(document.components.schemas)]))
}

/** The definition that a field holds, directly or in a list or map. */
export function referenceOf(schema: PublishedSchema | undefined): string | undefined {
  if (!schema) return undefined
  if (schema.$ref) return schema.$ref.slice(schema.$ref.indexOf(NAME_PREFIX) + NAME_PREFIX.length)
  return referenceOf(schema.allOf?.[0] ?? schema.items ?? schema.additionalProperties)
}
