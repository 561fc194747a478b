/** Brings one workspace's targets, reports and classifiers' statuses in line with what the classifiers have found. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import { SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import { managementClusterClassifiers, targetMarks } from '../../../apis/lib/classifier.js'
import type { AnyClassifier, ClassifierReport } from '../../../apis/lib/classifier.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { classifierKind, classifierReportKind } from '../../registry/kinds/own/classifier.js'
import { managementClassifierKind, managementReportKind } from '../../registry/kinds/own/classifier.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { hasReason } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { claimsBy, claimsOn, setMarks, settle, type Bid } from './claims.js'
import { clusterContender, managementContender, type Contender, type Stance } from './plan.js'
import { holdingsOf, type Report } from './reports.js'
import { clientOfAuthor, refusalOn } from './rights.js'
import type { Verdicts } from './verdicts.js'

const isManagement = ({ kind }: AnyClassifier) => kind === managementClusterClassifiers.kind
const kindOf = (it: AnyClassifier) =>
  (isManagement(it) ? managementClassifierKind : classifierKind) as Kind<AnyClassifier>
const isDeleted = ({ metadata }: AnyClassifier) => metadata.deletionTimestamp !== undefined
const seniorityOf = ({ classifier, id }: Contender) => `${classifier.metadata.creationTimestamp} ${id}`

async function reportsIn(client: LocalClient, cluster: string, kind: Kind<ClassifierReport>) {
  const reports = await client.list(kind, { cluster, namespace: SYSTEM_NAMESPACE })
  return new Map(reports.map((report) => [report.metadata.name, report]))
}

/** Gives each contender's stance, with the holdings that the target then shows. */
async function reconcileTarget(client: LocalClient, cluster: string, target: SyncTarget, contenders: Contender[]) {
  const { name, uid } = target.metadata
  const stances = new Map<Contender, Stance>()
  const bids = new Map<string, Bid>()
  let claims = claimsOn(target)
  for (const contender of contenders) {
    const held = claimsBy(claims, contender.id)
    const author = clientOfAuthor(client.registry, cluster, contender.classifier)
    const stance = contender.stanceOn(target, held, await refusalOn(author, name, contender.needs(held)))
    stances.set(contender, stance)
    bids.set(contender.id, stance.bid)
  }
  const isAsked = [...stances.values()].some(({ report }) => report?.status?.hash)
  try {
    const settled = await client.change(syncTargetKind, addressOf(cluster, target), (next) => {
      if (next.metadata.uid !== uid) return
      settle(next, bids)
      setMarks(next, { [targetMarks.asked]: isAsked ? 'true' : undefined })
    })
    if (settled) claims = claimsOn(settled)
  } catch (error) {
    if (!hasReason(error, 'Invalid', 'RequestEntityTooLarge')) throw error
    for (const stance of stances.values()) if (stance.matches) stance.failure ??= error.message
  }
  for (const [{ id }, { report }] of stances)
    if (report) report.status = { ...report.status, ...holdingsOf(claims, id) }
  return stances
}

/** A report that its syncer has answered since it was read fails with a Conflict, so that the answer is not lost. */
async function writeReports(
  client: LocalClient,
  cluster: string,
  kind: Kind<ClassifierReport>,
  { stored, wanted }: { stored: ReadonlyMap<string, ClassifierReport>; wanted: Report[] },
): Promise<void> {
  const names = new Set(wanted.map(({ metadata }) => metadata.name))
  for (const [name, old] of stored) if (!names.has(name)) await client.delete(kind, addressOf(cluster, old))
  for (const report of wanted) {
    const old = stored.get(report.metadata.name)
    const next = old && { ...old, ...report, metadata: { ...old.metadata, ...report.metadata } }
    if (!next) {
      await client.ensure(namespaceKind, cluster, { metadata: { name: SYSTEM_NAMESPACE } })
      await client.create(kind, cluster, report)
    } else if (!jsonEqual(next, old)) await client.update(kind, cluster, next)
  }
}

/** False if reports are missing because their namespace, or the workspace, is being deleted. */
export async function reconcileWorkspace(client: LocalClient, cluster: string, verdicts: Verdicts): Promise<boolean> {
  const management = await client.list(managementClassifierKind, { cluster })
  const inCluster = await client.list(classifierKind, { cluster })
  const answers = await reportsIn(client, cluster, classifierReportKind)
  const contenders = [
    ...management.map((classifier) => managementContender(classifier, verdicts.of(cluster, classifier))),
    ...inCluster.map((classifier) => clusterContender(classifier, answers)),
  ]
    .filter(({ classifier }) => !isDeleted(classifier))
    .sort((a, b) => (seniorityOf(a) < seniorityOf(b) ? -1 : 1))

  const stances = new Map(contenders.map((contender) => [contender, [] as Stance[]]))
  for (const target of await client.list(syncTargetKind, { cluster })) {
    for (const [it, stance] of await reconcileTarget(client, cluster, target, contenders)) stances.get(it)?.push(stance)
    await nextTurn()
  }

  let isWhole = true
  for (const kind of [classifierReportKind, managementReportKind as Kind<ClassifierReport>]) {
    const isOfManagement = kind !== classifierReportKind
    const wanted = [...stances]
      .filter(([{ classifier }]) => isManagement(classifier) === isOfManagement)
      .flatMap(([, own]) => own.flatMap(({ report }) => report ?? []))
    const stored = isOfManagement ? await reportsIn(client, cluster, kind) : answers
    await writeReports(client, cluster, kind, { stored, wanted }).catch((error: unknown) => {
      if (!hasReason(error, 'Forbidden')) throw error
      isWhole = false
    })
  }

  for (const [contender, own] of stances) {
    const { classifier } = contender
    const status = contender.status(own)
    if (!jsonEqual(status, classifier.status))
      await client.update(kindOf(classifier), cluster, { ...classifier, status }, 'status')
  }
  for (const classifier of [...management, ...inCluster].filter(isDeleted)) {
    const kind = kindOf(classifier)
    await client.removeFinalizer(kind, addressOf(cluster, classifier), kind.finalizerOnDelete ?? '')
  }
  return isWhole
}
