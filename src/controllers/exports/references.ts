/** Follows a reference to an export, as far as its author may. */
import { APIS_GROUP } from '../../../apis/apis/api-resource-schema.js'
import { apiExports } from '../../../apis/apis/api-export.js'
import type { User } from '../../registry/authority.js'
import { formatExport } from '../../registry/kinds/exports/api-binding.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Registry } from '../../registry/registry.js'
import { resolveWorkspace } from '../../registry/workspaces.js'
import { readPublished, type Published } from './published.js'

export interface Reference {
  /** The id of the workspace that it is written in. */
  home: string
  path?: string
  name: string
  /** Who needs the right to bind. Unset: nobody. */
  author?: User
  /** The workspace that the path led to at first. Whoever takes the path over later gains nothing by it. */
  pinned?: string
}

export interface Problem {
  reason: string
  message: string
}

export interface Followed {
  cluster?: string
  name: string
  published?: Published
  /** Set unless `published` is. */
  problem?: Problem
}

export const BIND_FORBIDDEN = 'BindForbidden'

/** No workspace has this id, so that only a hub admin has rights there. */
export const NOWHERE = '-'

export async function clusterOf({ store }: Registry, { home, path, pinned }: Reference): Promise<string> {
  return pinned ?? (path === undefined ? home : await resolveWorkspace(store, path)) ?? NOWHERE
}

/** Alike for a workspace or an export that does not exist. */
export async function bindRefusal(registry: Registry, reference: Reference, cluster: string) {
  const { author, path, name } = reference
  const right = { verb: 'bind', group: APIS_GROUP, resource: apiExports.plural, name }
  if (!author || (await registry.authority.allows(author, cluster, right))) return undefined
  return `user ${JSON.stringify(author.name)} may not bind the export ${formatExport(path, name)}`
}

/** `relyOn` learns of the export's workspace before anything is read there. */
export async function follow(
  client: LocalClient,
  reference: Reference,
  relyOn?: (cluster: string) => void,
): Promise<Followed> {
  const { path, name } = reference
  const found = await clusterOf(client.registry, reference)
  relyOn?.(found)
  const cluster = found === NOWHERE ? undefined : found
  const refusal = await bindRefusal(client.registry, reference, found)
  if (refusal) return { cluster, name, problem: { reason: BIND_FORBIDDEN, message: refusal } }
  const published = cluster === undefined ? undefined : await readPublished(client, cluster, name)
  if (published) return { cluster, name, published }
  const message = `there is no export ${formatExport(path, name)}`
  return { cluster, name, problem: { reason: 'APIExportNotFound', message } }
}
