/** Takes the CustomResourceDefinitions that syncers report into their workspace's `kubernetes` export. */
import { createHash } from 'node:crypto'
import type { ImportedApi } from '../../../apis/cellplane/syncer-protocol.js'
import { qualified } from '../../../apis/meta.js'
import type { SyncTarget, TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import { defaultNames, resourceNamed } from '../../registry/kinds/apiextensions/definition.js'
import { crdKind, type CrdSpec } from '../../registry/kinds/apiextensions/index.js'
import { allNodes } from '../../registry/kinds/apiextensions/schema-nodes.js'
import { isReservedGroup, validateApi } from '../../registry/kinds/apiextensions/validation.js'
import { asCrdSpec } from '../../registry/kinds/exports/api-resource-schema.js'
import { identityOfImports } from '../../registry/kinds/exports/identity.js'
import {
  boundApiKind,
  importedApiKind,
  importReportKind,
  type ImportReport,
} from '../../registry/kinds/exports/records.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { ApiError } from '../../runtime/errors.js'
import { canonicalJson } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { dnsSubdomainProblems } from '../../runtime/names.js'
import type { Controller } from '../controller.js'
import { isSameApi, mergeDefinitions } from './merge-definitions.js'

const hashOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32)

const isStorable = (crd: object) => Buffer.byteLength(JSON.stringify(crd)) < limits.storedObjectBytes * 0.9

const reportName = (uid: string, resource: string) => `${uid}.${hashOf(resource)}`

const importsOf = ({ spec }: SyncTarget) =>
  (spec.importedAPIs ?? []).map(({ group, resource }) => qualified(resource, group))

/** The cluster runs its own CEL rules, in its own dialect, when an object arrives. */
function withoutRules(crd: CrdSpec): CrdSpec {
  for (const { schema } of crd.versions ?? []) {
    for (const node of allNodes(schema?.openAPIV3Schema ?? {}, '')) delete node.schema['x-kubernetes-validations']
  }
  return crd
}

/** A syncer's word is not trusted. Gives a valid definition of what was asked for, or why there is none. */
async function vetted({ group, resource, definition, message }: ImportedApi): Promise<CrdSpec | string> {
  if (isReservedGroup(group) || dnsSubdomainProblems(group).length > 0)
    return 'no CustomResourceDefinition can have this group'
  if (!definition) return message ?? 'the cluster has no such CustomResourceDefinition'
  if (!isStorable(definition)) return 'its definition is too large to store'
  try {
    const crd = withoutRules(asCrdSpec({ ...definition, conversion: { strategy: 'None' } }))
    defaultNames(crd.names)
    if (crd.group !== group || crd.names.plural !== resource)
      return 'the syncer sent the definition of another resource'
    const [fault] = await validateApi(crd)
    if (fault) return `its definition is invalid: ${fault.field}: ${fault.message}`
    return crd.versions?.some(({ served }) => served) ? crd : 'the cluster serves no version of it'
  } catch (error) {
    if (error instanceof ApiError) return `its definition is invalid: ${error.message}`
    throw error
  }
}

/** The caller passes only what the target's `spec.importedAPIs` asks for. */
export async function recordImports(
  client: LocalClient,
  { cluster, uid }: TargetRef,
  imports: ImportedApi[],
): Promise<void> {
  for (const imported of imports) {
    const resource = qualified(imported.resource, imported.group)
    const [name, hash] = [reportName(uid, resource), hashOf(canonicalJson(imported))]
    const old = await client.get(importReportKind, { cluster, namespace: '', name })
    if (old?.spec.hash === hash) continue
    const found = await vetted(imported)
    const spec: ImportReport = { resource, hash, ...(typeof found === 'string' ? { problem: found } : { crd: found }) }
    if (old) await client.update(importReportKind, cluster, { ...old, spec })
    else await client.ensure(importReportKind, cluster, { metadata: { name }, spec })
  }
}

async function isTaken(client: LocalClient, { cluster, name }: Address): Promise<boolean> {
  const { group, plural } = resourceNamed(name)
  const kind = await client.registry.catalog.findKind(cluster, group, plural)
  return kind !== undefined && kind.identity !== identityOfImports(cluster)
}

async function problemWith(client: LocalClient, address: Address, uid: string): Promise<string | undefined> {
  if (await isTaken(client, address)) return 'the workspace already has a resource of this name'
  const report = await client.get(importReportKind, { ...address, name: reportName(uid, address.name) })
  const { crd, problem = 'the syncer has yet to report it' } = report?.spec ?? {}
  if (!crd) return problem
  const imported = (await client.get(importedApiKind, address))?.spec.crd
  if (imported && !isSameApi(imported, crd))
    return `it was imported as the ${imported.scope} kind ${imported.names.kind}`
  const isServed = (await client.get(boundApiKind, address))?.spec.source !== undefined
  return isServed ? undefined : 'it is not served yet, or another resource of its group has one of its names'
}

/** Why each resource that the target asks to import is not, if any is not. */
export async function importProblems(client: LocalClient, cluster: string, target: SyncTarget): Promise<string[]> {
  const problems: string[] = []
  for (const name of importsOf(target)) {
    const problem = await problemWith(client, { cluster, namespace: '', name }, target.metadata.uid ?? '')
    if (problem) problems.push(`${name}: ${problem}`)
  }
  return problems
}

async function addUp(client: LocalClient, address: Address, reported: CrdSpec[], isAsked: boolean): Promise<void> {
  const earlier = (await client.get(importedApiKind, address))?.spec.crd
  const model = earlier ?? reported[0]
  const exported = isAsked && !(await isTaken(client, address))
  if (!model || (!earlier && !exported)) return
  const [first, ...others] = reported.filter((crd) => isSameApi(crd, model))
  const merged = first && mergeDefinitions([first, ...others], earlier)
  // What no longer fits in the store is left out, and the API stays as it was.
  const spec = { crd: merged && isStorable(merged) ? merged : model, exported }
  if (earlier) await client.change(importedApiKind, address, (next) => (next.spec = spec))
  else await client.create(importedApiKind, address.cluster, { metadata: { name: address.name }, spec })
}

async function reconcile(client: LocalClient, cluster: string): Promise<void> {
  const [reports, imported] = [
    await client.list(importReportKind, { cluster }),
    await client.list(importedApiKind, { cluster }),
  ]
  if (reports.length + imported.length === 0) return
  const targets = await client.list(syncTargetKind, { cluster })
  const asked = new Map(
    targets.flatMap((target) => importsOf(target).map((name) => [reportName(target.metadata.uid ?? '', name), name])),
  )
  const wanted = reports.filter(({ metadata }) => asked.has(metadata.name))
  for (const report of reports)
    if (!wanted.includes(report)) await client.delete(importReportKind, addressOf(cluster, report))
  const usable = wanted.flatMap(({ spec: { resource, crd } }) => (crd ? [{ resource, crd }] : []))
  for (const name of new Set([
    ...usable.map(({ resource }) => resource),
    ...imported.map(({ metadata }) => metadata.name),
  ])) {
    const reported = usable.filter(({ resource }) => resource === name).map(({ crd }) => crd)
    await addUp(client, { cluster, namespace: '', name }, reported, [...asked.values()].includes(name))
  }
}

export const importController: Controller = {
  name: 'imports',
  async start(context) {
    const queue = context.queue<string>((cluster) => reconcile(context.client, cluster))
    await context.observe(importReportKind, ({ cluster }) => queue.add(cluster))
    await context.observe(syncTargetKind, ({ cluster, current, previous }) => {
      if (current?.object.metadata.generation !== previous?.object.metadata.generation) queue.add(cluster)
    })
    await context.observeEverything((_change, { cluster, group, resource }) => {
      if ([crdKind, boundApiKind].some((kind) => kind.group === group && kind.plural === resource)) queue.add(cluster)
    })
  },
}
