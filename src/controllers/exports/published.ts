/** What an export offers at this moment. */
import { createHash } from 'node:crypto'
import type { ApiExport } from '../../../apis/apis/api-export.js'
import { qualified } from '../../../apis/meta.js'
import { KUBERNETES_EXPORT } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { apiConversionKind } from '../../registry/kinds/exports/api-conversion.js'
import { apiExportKind } from '../../registry/kinds/exports/api-export.js'
import {
  apiResourceSchemaKind,
  crdSpecOf,
  missingConversion,
} from '../../registry/kinds/exports/api-resource-schema.js'
import { identityOfImports } from '../../registry/kinds/exports/identity.js'
import { importedApiKind, type ApiDefinition } from '../../registry/kinds/exports/records.js'
import type { LocalClient } from '../../registry/local-client.js'
import { kindOfDefinition } from './bound-kinds.js'

export interface PublishedApi {
  /** Changes whenever the definition does. */
  id: string
  kind: Kind
  definition(this: void): ApiDefinition
}

export interface Published {
  /** Unset for the `kubernetes` export, whose built-in kinds are not listed here. */
  export?: ApiExport
  identityHash: string
  /** By `<plural>.<group>`. In place of one that cannot be used stands the reason. */
  apis: Map<string, PublishedApi | string>
}

export const nameOfKind = ({ plural, group }: Kind): string => qualified(plural, group)

export const usableApis = ({ apis }: Published): PublishedApi[] =>
  [...apis.values()].filter((api) => typeof api !== 'string')

export const problemsOf = ({ apis }: Published): string[] => [...apis.values()].filter((api) => typeof api === 'string')

async function publish(origin: unknown[], definition: () => ApiDefinition): Promise<PublishedApi> {
  const id = createHash('sha256').update(JSON.stringify(origin)).digest('hex').slice(0, 32)
  return { id, definition, kind: await kindOfDefinition(id, definition) }
}

async function publishSchema(client: LocalClient, cluster: string, name: string, identityHash: string) {
  const address = { cluster, namespace: '', name }
  const schema = await client.get(apiResourceSchemaKind, address)
  if (!schema) return `there is no APIResourceSchema ${name}`
  const conversion = await client.get(apiConversionKind, address)
  const problem = conversion ? undefined : missingConversion(schema)
  if (problem) return problem
  const { uid = '' } = schema.metadata
  return publish([identityHash, uid, conversion?.spec], () => ({
    identityHash,
    schemaName: name,
    schemaUID: uid,
    nameValidation: schema.spec.nameValidation,
    crd: crdSpecOf(schema),
    conversions: conversion?.spec.conversions,
  }))
}

async function publishImports(client: LocalClient, cluster: string): Promise<Published> {
  const identityHash = identityOfImports(cluster)
  const apis: Published['apis'] = new Map()
  for (const { metadata, spec } of await client.recall(importedApiKind, { cluster })) {
    if (!spec.exported) continue
    const { name, uid = '', resourceVersion } = metadata
    const definition = { identityHash, schemaName: `imported.${name}`, schemaUID: uid, crd: spec.crd }
    apis.set(name, await publish([uid, resourceVersion], () => definition))
  }
  return { identityHash, apis }
}

/** Undefined while there is no such export, or it has no identity yet. */
export async function readPublished(
  client: LocalClient,
  cluster: string,
  name: string,
): Promise<Published | undefined> {
  if (name === KUBERNETES_EXPORT) return publishImports(client, cluster)
  const apiExport = await client.get(apiExportKind, { cluster, namespace: '', name })
  const identityHash = apiExport?.status?.identityHash
  if (!identityHash) return undefined
  const apis: Published['apis'] = new Map()
  for (const { name: plural, group, schema } of apiExport.spec.resources ?? [])
    apis.set(qualified(plural, group), await publishSchema(client, cluster, schema, identityHash))
  return { export: apiExport, identityHash, apis }
}
