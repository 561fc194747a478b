import { timestamp } from '../../../apis/meta.js'
import { NESTED_ANNOTATION, WORKSPACE_FINALIZER, workspaces, type Workspace } from '../../../apis/tenancy/workspace.js'
import { authorOf } from '../../registry/authorship.js'
import type { Address } from '../../registry/keys.js'
import { abridged } from '../../registry/kinds/cells.js'
import { logicalClusterKind, workspaceKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { condition, withConditions } from '../../runtime/conditions.js'
import { jsonEqual } from '../../runtime/json.js'
import type { Controller } from '../controller.js'
import { clear } from './clear.js'
import { furnish } from './furnish.js'

const readyStatus = ({ status }: Workspace) => ({
  phase: 'Ready' as const,
  conditions: withConditions(status?.conditions, [condition('Ready', true, 'Initialized')], timestamp()),
})

async function setUp(client: LocalClient, address: Address, workspace: Workspace, hubUrl: string) {
  const { metadata, spec, status } = workspace
  const parent = await client.get(logicalClusterKind, logicalClusterAddress(address.cluster))
  if (!parent || !spec.cluster) return
  const path = `${pathOf(parent)}:${address.name}`
  const URL = `${hubUrl}/clusters/${path}`
  // These are written last, and bring the workspace back here.
  if (spec.URL === URL && jsonEqual(status, readyStatus(workspace))) return
  const { apiVersion, plural: resource } = workspaces
  const owner = { apiVersion, resource, name: address.name, cluster: address.cluster, uid: metadata.uid ?? '' }
  // The way into a nested control plane is its kubeconfig, which can be revoked.
  const creator = metadata.annotations?.[NESTED_ANNOTATION] ? undefined : authorOf(workspace)
  await furnish(client, { cluster: spec.cluster, path, hubUrl, owner, creator })
  await client.change(workspaceKind, address, (next) => (next.spec.URL = URL))
  await client.setStatus(workspaceKind, address, readyStatus)
}

async function tearDown(client: LocalClient, address: Address, cluster: string): Promise<void> {
  const held = await clear(client, cluster)
  if (held.length === 0) return client.removeFinalizer(workspaceKind, address, WORKSPACE_FINALIZER)
  const names = held.map((stored) => `${stored.address.resource}/${stored.address.name}`).sort()
  const conditions = [
    condition('Ready', false, 'Terminating'),
    condition('WorkspaceContentDeleted', false, 'SomeResourcesRemain', `waiting for ${abridged(names, 5, ', ')}`),
  ]
  await client.setStatus(workspaceKind, address, ({ status }) => ({
    phase: 'Terminating' as const,
    conditions: withConditions(status?.conditions, conditions, timestamp()),
  }))
}

/** Furnishes new workspaces, and empties those that are being deleted. */
export const workspaceController = (hubUrl: string): Controller => ({
  name: 'workspaces',
  async start(context) {
    const { client } = context
    const queue = context.queue<[string, string]>(async ([cluster, name]) => {
      const address = { cluster, namespace: '', name }
      const workspace = await client.get(workspaceKind, address)
      if (!workspace?.spec.cluster) return
      if (workspace.metadata.deletionTimestamp) await tearDown(client, address, workspace.spec.cluster)
      else await setUp(client, address, workspace, hubUrl)
    }, 32)

    const terminating = new Map<string, [string, string]>()
    await context.observeEverything(({ current }, { cluster, namespace }) => {
      const key = !current && !namespace && terminating.get(cluster)
      if (key) queue.add(key)
    })
    await context.observe(workspaceKind, ({ cluster, name, current, previous }) => {
      const { spec, status } = (current ?? previous)?.object ?? {}
      if (current?.isDeleting) terminating.set(spec?.cluster ?? '', [cluster, name])
      else terminating.delete(spec?.cluster ?? '')
      const isSettled = !previous && status?.phase === 'Ready' && spec?.URL?.startsWith(`${hubUrl}/`)
      if (current?.isDeleting || !isSettled) queue.add([cluster, name])
    })
  },
})
