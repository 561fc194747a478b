import { targetMarks } from '../../../apis/lib/classifier.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { ParsedKey } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { classifierKind, classifierReportKind } from '../../registry/kinds/own/classifier.js'
import { managementClassifierKind, managementReportKind } from '../../registry/kinds/own/classifier.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { RBAC_GROUP } from '../../registry/kinds/rbac/roles.js'
import { jsonEqual } from '../../runtime/json.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Controller, Queue } from '../controller.js'
import { observeBoundKinds } from '../exports/syncable.js'
import { CONTROLLER_NAME } from './claims.js'
import { reconcileWorkspace } from './reconcile.js'
import { Verdicts } from './verdicts.js'

const NAMESPACE_PATIENCE_MS = 1000

/** A write to these may change what an author may do, or which kinds there are. */
const GROUND_RULES = [RBAC_GROUP, 'apiextensions.k8s.io']

const termsOf = (target: SyncTarget | undefined) =>
  target && [
    target.metadata.uid,
    target.metadata.labels,
    target.spec.cells,
    target.metadata.managedFields?.filter(({ subresource }) => !subresource),
  ]

const isMarked = (target: SyncTarget | undefined) =>
  Object.values(targetMarks).some((mark) => target?.metadata.annotations?.[mark])

/** Sets the labels and cells of SyncTargets as the classifiers of their workspace say. */
export const classifierController: Controller = {
  name: CONTROLLER_NAME,
  async start(context) {
    const classifiers = new SetMap()
    const workspaces: Queue<string> = context.queue(async (cluster) => {
      if (classifiers.has(cluster)) await followWrites()
      const isWhole = await reconcileWorkspace(context.client, cluster, verdicts)
      if (!isWhole) workspaces.addAfter(cluster, NAMESPACE_PATIENCE_MS)
    })

    function noteWrite(key: ParsedKey): void {
      const { cluster, group } = key
      if (!classifiers.has(cluster)) return
      verdicts.noteChange(cluster, GROUND_RULES.includes(group) ? undefined : key)
      if (group === RBAC_GROUP) workspaces.add(cluster)
    }
    // A hub that has never had a classifier does not look at every write.
    let following: Promise<void> | undefined
    const followWrites = () =>
      (following ??= context
        .observeEverything((_change, key) => noteWrite(key))
        .catch((error: unknown) => {
          // The store may be away just now.
          following = undefined
          throw error
        }))
    const verdicts = new Verdicts(context, { beforeReading: followWrites, onVerdict: (it) => workspaces.add(it) })

    await context.observe(managementClassifierKind, ({ cluster, name, current }) => {
      classifiers.set(cluster, `mgmt:${name}`, current !== undefined)
      verdicts.noteClassifier(cluster, name, current?.object)
      workspaces.add(cluster)
    })
    await context.observe(classifierKind, ({ cluster, name, current }) => {
      classifiers.set(cluster, name, current !== undefined)
      workspaces.add(cluster)
    })
    for (const kind of [classifierReportKind, managementReportKind] as Kind[]) {
      await context.observe(kind, ({ cluster }) => workspaces.add(cluster))
    }
    await context.observe(syncTargetKind, ({ cluster, current, previous }) => {
      if (!classifiers.has(cluster) && (previous || !isMarked(current?.object))) return
      if (!jsonEqual(termsOf(current?.object), termsOf(previous?.object))) workspaces.add(cluster)
    })
    await observeBoundKinds(context, (cluster) => verdicts.noteChange(cluster))
  },
}
