/** Tells whoever takes an export, a schema, a conversion, a binding or an import away what that affects. */
import type { ApiBinding } from '../../../apis/apis/api-binding.js'
import type { ApiExport } from '../../../apis/apis/api-export.js'
import { qualified } from '../../../apis/meta.js'
import type { Workspace } from '../../../apis/tenancy/workspace.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { apiBindingKind, formatExport } from '../../registry/kinds/exports/api-binding.js'
import { apiConversionKind } from '../../registry/kinds/exports/api-conversion.js'
import { apiExportKind } from '../../registry/kinds/exports/api-export.js'
import { apiResourceSchemaKind } from '../../registry/kinds/exports/api-resource-schema.js'
import type { Consumers } from '../../registry/kinds/exports/consumers.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { workspaceKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { prefixUnder } from './shelf.js'

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`

type Resource = NonNullable<ApiExport['spec']['resources']>[number]

const sourcesOf = ({ spec }: SyncTarget): string[] => [
  ...spec.supportedAPIExports.map(({ path, export: name }) => `the export ${formatExport(path, name)}`),
  ...(spec.importedAPIs ?? []).map(({ group, resource }) => `the import ${qualified(resource, group)}`),
]

function aboutTarget(target: SyncTarget, old: SyncTarget): string[] {
  const kept = sourcesOf(target)
  return sourcesOf(old)
    .filter((source) => !kept.includes(source))
    .map((source) => `without ${source}, its copies stay on ${old.metadata.name}, and are no longer updated or deleted`)
}

async function idsWithin(client: LocalClient, { spec: { cluster } }: Workspace): Promise<string[]> {
  if (!cluster) return []
  const children = await client.list(workspaceKind, { cluster })
  return [cluster, ...(await Promise.all(children.map((child) => idsWithin(client, child)))).flat()]
}

/** In numbers only: who the consumers are is no business of everyone who may delete. */
export function withdrawalWarnings(client: LocalClient, consumers: Consumers): Admission {
  async function usersOf(cluster: string, { metadata, status }: ApiExport, { name, group }: Resource) {
    const workspaces = consumers.of({ cluster, name: metadata.name, resource: qualified(name, group) }).size
    let targets = 0
    for await (const { object } of client.scan(syncTargetKind, {})) {
      const offer = object.status?.syncedResources?.find((synced) => synced.group === group && synced.resource === name)
      if (offer && offer.identityHash === status?.identityHash) targets++
    }
    return workspaces + targets > 0 ? `${counted(workspaces, 'bound workspace')} and ${counted(targets, 'target')}` : ''
  }

  async function about(
    cluster: string,
    apiExport: ApiExport,
    isAffected: (resource: Resource) => boolean,
    effect: string,
  ) {
    const warnings: string[] = []
    for (const resource of apiExport.spec.resources?.filter(isAffected) ?? []) {
      const users = await usersOf(cluster, apiExport, resource)
      const subject = `${qualified(resource.name, resource.group)} of the export ${apiExport.metadata.name}`
      if (users) warnings.push(`${subject} is used by ${users}: ${effect}`)
    }
    return warnings
  }

  const WITHDRAWN = 'their objects stay, and so do the copies on targets, which are no longer updated'

  const aboutSchema =
    (effect: string) =>
    async ({ request: { cluster, name } }: Attempt) => {
      const found = await client.list(apiExportKind, { cluster })
      const each = found.map((apiExport) => about(cluster, apiExport, ({ schema }) => schema === name, effect))
      return (await Promise.all(each)).flat()
    }

  async function aboutBinding({ request, object }: Attempt): Promise<string[]> {
    const warnings: string[] = []
    for (const { group, resource, schema } of (object as ApiBinding).status?.boundResources ?? []) {
      const name = qualified(resource, group)
      const count = await client.registry.store.count(prefixUnder(request.cluster, name, schema.identityHash))
      const effect = 'kept out of reach until the export is bound again; copies on targets stay as they are'
      if (count > 0) warnings.push(`${name} has ${counted(count, 'object')} here, ${effect}`)
    }
    return warnings
  }

  async function aboutWorkspace({ object }: Attempt): Promise<string[]> {
    const going = new Set(await idsWithin(client, object as Workspace))
    const bound = new Set<string>()
    for (const cluster of going) {
      for (const { metadata, spec } of await client.list(apiExportKind, { cluster })) {
        for (const { name, group } of spec.resources ?? []) {
          const users = consumers.of({ cluster, name: metadata.name, resource: qualified(name, group) })
          for (const user of users.keys()) if (!going.has(user)) bound.add(user)
        }
      }
    }
    const subject = `${counted(bound.size, 'other workspace')} ${bound.size === 1 ? 'is' : 'are'}`
    return bound.size > 0 ? [`${subject} bound to exports in it: ${WITHDRAWN}`] : []
  }

  const onDeletion = new Map<Kind, (attempt: Attempt) => Promise<string[]>>([
    [apiBindingKind, aboutBinding],
    [workspaceKind, aboutWorkspace],
    [apiExportKind, ({ request, object }) => about(request.cluster, object as ApiExport, () => true, WITHDRAWN)],
    [apiResourceSchemaKind, aboutSchema(WITHDRAWN)],
    [apiConversionKind, aboutSchema('if its schema needs these rules, it is withdrawn until there are others')],
  ])

  return {
    deletionWarnings: async (attempt) => (await onDeletion.get(attempt.request.api.kind)?.(attempt)) ?? [],
    async warnings({ request, object, old }) {
      if (request.api.kind === syncTargetKind && old) return aboutTarget(object as SyncTarget, old as SyncTarget)
      if (request.api.kind !== apiExportKind || !old) return []
      const { resources = [] } = (object as ApiExport).spec
      const isDropped = ({ name, group }: Resource) =>
        !resources.some((kept) => kept.name === name && kept.group === group)
      return about(request.cluster, old as ApiExport, isDropped, WITHDRAWN)
    },
  }
}
