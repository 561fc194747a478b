/** The Workspace that stands for a control plane. */
import type { ObjectMeta } from '../../../../apis/meta.js'
import { NESTED_ANNOTATION, type Workspace } from '../../../../apis/tenancy/workspace.js'
import { storageApi } from '../../../registry/api.js'
import { create } from '../../../registry/creating.js'
import { serviceAccountKind } from '../../../registry/kinds/core/service-account.js'
import { controlPlaneKind } from '../../../registry/kinds/nested/control-plane.js'
import { workspaceKind } from '../../../registry/kinds/own/workspace.js'
import { clusterRoleBindingKind, roleBindingKind } from '../../../registry/kinds/rbac/bindings.js'
import type { LocalClient } from '../../../registry/local-client.js'
import { sweep } from '../../sweep.js'
import type { Issuer } from '../issuer.js'
import { MANAGER, purge } from '../ownership.js'
import type { Site } from '../site.js'
import { checkSecret } from './credential.js'

type Identity = Pick<ObjectMeta, 'namespace' | 'name' | 'uid'>

/** Nobody can foresee the name, so nobody can have made that workspace first, or pass another off as it. */
export function workspaceNameOf(issuer: Issuer, { namespace, name, uid }: Identity): string {
  const seal = issuer.seal(`${namespace}/${name}/${uid}`).slice(0, 12)
  return `${name.replaceAll('.', '-').slice(0, 50)}-${seal}`
}

/** The NestedControlPlane that a Workspace was made for, if it was. */
export function planeOf(issuer: Issuer, { metadata }: Workspace): Required<Identity> | undefined {
  const [namespace, name, uid] = metadata.annotations?.[NESTED_ANNOTATION]?.split('/') ?? []
  if (!namespace || !name || !uid) return undefined
  return workspaceNameOf(issuer, { namespace, name, uid }) === metadata.name ? { namespace, name, uid } : undefined
}

export async function ensureWorkspace(site: Site): Promise<Workspace> {
  const { client, issuer, author, cluster, plane } = site
  const name = workspaceNameOf(issuer, plane.metadata)
  const found = await client.get(workspaceKind, { cluster, namespace: '', name })
  if (found) return found
  const api = storageApi(workspaceKind)
  // An apply would need the right to patch every Workspace too.
  await author.require('create', api, {})
  await checkSecret(site)
  const annotations = {
    [NESTED_ANNOTATION]: [plane.metadata.namespace, plane.metadata.name, plane.metadata.uid].join('/'),
  }
  const body = { apiVersion: api.apiVersion, kind: workspaceKind.kind, metadata: { name, annotations } }
  const request = { api, cluster, namespace: '', name: '', caller: author.user }
  return (await create(client.registry, request, body, { manager: MANAGER })).object as Workspace
}

async function lockOut(client: LocalClient, cluster: string): Promise<void> {
  await sweep(client, [serviceAccountKind], { cluster })
  for (const { kind, address } of await sweep(client, [clusterRoleBindingKind, roleBindingKind], { cluster }))
    await purge(client, kind, address)
  for (const { spec } of await client.list(workspaceKind, { cluster }))
    if (spec.cluster) await lockOut(client, spec.cluster)
}

/** Ends all access to the workspace and those below it at once, however long they take to go. Names it while it remains. */
export async function removeWorkspace(client: LocalClient, cluster: string, name: string): Promise<string[]> {
  const address = { cluster, namespace: '', name }
  const child = (await client.get(workspaceKind, address))?.spec.cluster
  if (!child) return []
  await lockOut(client, child)
  return (await client.delete(workspaceKind, address)) ? [] : [`Workspace ${name}`]
}

/** Removes a workspace whose control plane has gone without waiting, because someone took its finalizer off. */
export async function removeIfAbandoned(client: LocalClient, issuer: Issuer, cluster: string, name: string) {
  const workspace = await client.get(workspaceKind, { cluster, namespace: '', name })
  const madeFor = workspace && planeOf(issuer, workspace)
  if (!madeFor) return
  const plane = await client.get(controlPlaneKind, { cluster, namespace: madeFor.namespace, name: madeFor.name })
  if (plane?.metadata.uid !== madeFor.uid) await removeWorkspace(client, cluster, name)
}
