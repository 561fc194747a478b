/** What a syncer says about its cluster: who it is, that it is alive, and what it has negotiated. */
import { SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import type {
  FieldFinding,
  ImportedApi,
  Negotiated,
  Shape,
  TargetReport,
} from '../../../apis/cellplane/syncer-protocol.js'
import { timestamp, type Condition, type GroupResource } from '../../../apis/meta.js'
import {
  addressOfTarget,
  ownedByTarget,
  syncTargets,
  type SyncedResource,
  type SyncTarget,
  type TargetRef,
} from '../../../apis/workload/sync-target.js'
import { leaseKind } from '../../registry/kinds/coordination/lease.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { fieldReportKind } from '../../registry/kinds/own/delivery.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { hashOfShape, type ShapeShelf } from '../../registry/orders/shape-shelf.js'
import { condition, withConditions } from '../../runtime/conditions.js'
import { errors } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'

export interface ReportKeepers {
  client: LocalClient
  shapes: ShapeShelf
  recordImports(this: void, ref: TargetRef, imports: ImportedApi[]): Promise<void>
}

const LONGEST_MESSAGE = 4096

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
export async function renewLease(client: LocalClient, ref: TargetRef, silenceMs: number): Promise<void> {
  const { cluster, name, uid } = ref
  const renewTime = new Date().toISOString().replace('Z', '000Z')
  const spec = { holderIdentity: uid, leaseDurationSeconds: Math.ceil(silenceMs / 1000), renewTime }
  const ownerReferences = ownedByTarget(ref)
  const renewed = await client.change(leaseKind, { cluster, namespace: SYSTEM_NAMESPACE, name }, (lease) => {
    lease.spec = spec
    lease.metadata.ownerReferences = ownerReferences
  })
  if (renewed) return
  await client.ensure(namespaceKind, cluster, { metadata: { name: SYSTEM_NAMESPACE } })
  await client.ensure(leaseKind, cluster, { metadata: { name, namespace: SYSTEM_NAMESPACE, ownerReferences }, spec })
}

const isSameResource = (a: GroupResource, b: GroupResource) => a.group === b.group && a.resource === b.resource

/** The first answer about each of the resources. */
const among = <T extends GroupResource>(resources: readonly GroupResource[], answers: readonly T[]): T[] =>
  resources.flatMap((resource) => answers.find((answer) => isSameResource(answer, resource)) ?? [])

function answerTo(offer: SyncedResource, { resources }: TargetReport): Negotiated | undefined {
  return resources?.find((answer) => {
    const isOnOffer = answer.state === 'Incompatible' || offer.versions.includes(answer.negotiatedVersion ?? '')
    return isSameResource(answer, offer) && jsonEqual(answer.versions, offer.versions) && isOnOffer
  })
}

function conditionsOf({ problem, warning, missingRights = [] }: TargetReport): Condition[] {
  const forbidden = `the cluster does not let the syncer ${missingRights.join(', ')}`.slice(0, LONGEST_MESSAGE)
  return [
    problem
      ? condition('SyncerReady', false, 'SyncerProblem', problem)
      : condition('SyncerReady', true, warning ? 'Degraded' : 'Working', warning),
    missingRights.length > 0
      ? condition('SyncerAuthorized', false, 'MissingRights', forbidden)
      : condition('SyncerAuthorized', true, 'Authorized'),
  ]
}

function statusAfter({ status }: SyncTarget, report: TargetReport, hashes: Map<Shape, string>): SyncTarget['status'] {
  const { strays, takeover } = report
  const settle = (offer: SyncedResource): SyncedResource => {
    const answer = answerTo(offer, report)
    if (!answer) return offer
    const { state, negotiatedVersion, message, shape } = answer
    return {
      ...offer,
      state,
      negotiatedVersion,
      message,
      schemaHash: shape && (hashes.get(shape) ?? hashOfShape(shape)),
    }
  }
  return {
    ...status,
    kubernetesVersion: report.kubernetesVersion ?? status?.kubernetesVersion,
    capacity: report.capacity ?? status?.capacity,
    allocatable: report.allocatable ?? status?.allocatable,
    syncedResources: status?.syncedResources?.map(settle),
    ...(strays && { strays: strays.count > 0 ? strays.named : undefined, strayCount: strays.count || undefined }),
    ...(takeover !== undefined && { takeover: takeover ?? undefined }),
    conditions: withConditions(status?.conditions, conditionsOf(report), timestamp()),
  }
}

async function recordFindings(client: LocalClient, ref: TargetRef, findings: FieldFinding[]): Promise<void> {
  const metadata = { name: ref.uid, ownerReferences: ownedByTarget(ref) }
  const address = addressOf(ref.cluster, { metadata })
  const known = await client.change(fieldReportKind, address, (report) => (report.spec = { findings }))
  if (!known) await client.ensure(fieldReportKind, ref.cluster, { metadata, spec: { findings } })
}

/** Keeps only what answers an offer or a request of the hub, so that a syncer cannot fill the store. */
export async function recordTargetReport(
  { client, shapes, recordImports }: ReportKeepers,
  ref: TargetRef,
  target: SyncTarget,
  report: TargetReport,
): Promise<void> {
  const offers = target.status?.syncedResources ?? []
  const reported = offers.flatMap((offer) => answerTo(offer, report)?.shape ?? [])
  const hashes = new Map(reported.map((shape) => [shape, hashOfShape(shape)]))
  await shapes.add(ref.cluster, new Map([...hashes].map(([shape, hash]) => [hash, shape])), () =>
    client.setStatus(syncTargetKind, addressOfTarget(ref), (now) =>
      now.metadata.uid === ref.uid ? statusAfter(now, report, hashes) : now.status,
    ),
  )
  if (report.imports) await recordImports(ref, among(target.spec.importedAPIs ?? [], report.imports))
  if (report.findings) await recordFindings(client, ref, among(offers, report.findings))
}
