/** What a syncer says about its cluster: who it is, that it is alive, and what it has negotiated. */
import { createHash } from 'node:crypto'
import { SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import type { Negotiated, TargetReport } from '../../../apis/cellplane/syncer-protocol.js'
import { timestamp } from '../../../apis/meta.js'
import { syncTargets, type SyncedResource, type TargetRef } from '../../../apis/workload/sync-target.js'
import { leaseKind } from '../../registry/kinds/coordination/lease.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { clusterShapeKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import { condition, withConditions } from '../../runtime/conditions.js'
import { errors } from '../../runtime/errors.js'
import { canonicalJson, jsonEqual } from '../../runtime/json.js'

export const addressOfTarget = ({ cluster, name }: TargetRef) => ({ cluster, namespace: '', name })

/** Ties the target to the first cluster that it hears from, and refuses any other. */
export async function checkCluster(client: LocalClient, ref: TargetRef, known: string | undefined, claimed: string) {
  const tie = () =>
    client.setStatus(syncTargetKind, addressOfTarget(ref), ({ status }) => ({ clusterUID: claimed, ...status }))
  const clusterUID = known ?? (await tie())?.status?.clusterUID
  if (clusterUID === claimed) return
  throw errors.forbidden(
    { group: syncTargets.group, resource: syncTargets.plural, name: ref.name },
    `it is tied to the cluster whose kube-system namespace has the UID ${clusterUID}, and this is another; add a target of its own for this cluster`,
  )
}

/** Stamped by the hub's clock, so that the syncer's does not matter. */
export async function renewLease(
  client: LocalClient,
  { cluster, name, uid }: TargetRef,
  silenceMs: number,
): Promise<void> {
  const renewTime = new Date().toISOString().replace('Z', '000Z')
  const spec = { holderIdentity: uid, leaseDurationSeconds: Math.ceil(silenceMs / 1000), renewTime }
  const ownerReferences = [{ apiVersion: syncTargets.apiVersion, kind: syncTargets.kind, name, uid }]
  const renewed = await client.change(leaseKind, { cluster, namespace: SYSTEM_NAMESPACE, name }, (lease) => {
    lease.spec = spec
    lease.metadata.ownerReferences = ownerReferences
  })
  if (renewed) return
  await client.ensure(namespaceKind, cluster, { metadata: { name: SYSTEM_NAMESPACE } })
  await client.ensure(leaseKind, cluster, { metadata: { name, namespace: SYSTEM_NAMESPACE, ownerReferences }, spec })
}

function answers(answer: Negotiated, { group, resource, versions }: SyncedResource): boolean {
  const isOnOffer = answer.state === 'Incompatible' || versions.includes(answer.negotiatedVersion ?? '')
  return answer.group === group && answer.resource === resource && jsonEqual(answer.versions, versions) && isOnOffer
}

async function storeShape(client: LocalClient, cluster: string, { shape }: Negotiated): Promise<string | undefined> {
  if (!shape) return undefined
  const name = createHash('sha256').update(canonicalJson(shape)).digest('hex').slice(0, 32)
  await client.ensure(clusterShapeKind, cluster, { metadata: { name }, spec: shape })
  return name
}

export async function recordTargetReport(client: LocalClient, ref: TargetRef, report: TargetReport): Promise<void> {
  const { problem, warning } = report
  const offers = (await client.get(syncTargetKind, addressOfTarget(ref)))?.status?.syncedResources ?? []
  const relevant = offers.flatMap((offer) => report.resources?.find((answer) => answers(answer, offer)) ?? [])
  const hashes = await Promise.all(relevant.map((answer) => storeShape(client, ref.cluster, answer)))
  const settle = (offer: SyncedResource): SyncedResource => {
    const i = relevant.findIndex((answer) => answers(answer, offer))
    const answer = relevant[i]
    if (!answer) return offer
    const { state, negotiatedVersion, message } = answer
    return { ...offer, state, negotiatedVersion, message, schemaHash: hashes[i] }
  }
  const ready = problem
    ? condition('SyncerReady', false, 'SyncerProblem', problem)
    : condition('SyncerReady', true, warning ? 'Degraded' : 'Working', warning)

  await client.setStatus(syncTargetKind, addressOfTarget(ref), ({ status }) => ({
    ...status,
    kubernetesVersion: report.kubernetesVersion ?? status?.kubernetesVersion,
    capacity: report.capacity ?? status?.capacity,
    allocatable: report.allocatable ?? status?.allocatable,
    syncedResources: status?.syncedResources?.map(settle),
    conditions: withConditions(status?.conditions, [ready], timestamp()),
  }))
}
