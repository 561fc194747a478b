/** Tells whoever writes an object what its targets will not take. */
import type { Override } from '../../../apis/cellplane/override.js'
import type { TargetPlan } from '../../../apis/cellplane/plan.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import { LocalClient } from '../../registry/local-client.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { isOfHelmChart } from '../../render/extra.js'
import { ApiError } from '../../runtime/errors.js'
import { SetMap } from '../../runtime/set-map.js'
import type { Controller } from '../controller.js'
import { placementsOver } from '../scheduling/policies.js'
import { reconcileNamespace } from '../scheduling/reconcile.js'
import { pinsOf } from '../scheduling/shares.js'
import { canBeDelivered, forecast } from './forecast.js'
import { selectedBy } from './selected.js'
import { Sketch } from './sketch.js'

/** A write waits for its warnings. `cellplane plan` tries every object. */
const MOST_TRIED = 20
const MOST_TARGETS_NAMED = 5

function headlineOf({ outcome, reason, lostFields }: TargetPlan, isOfChart: boolean): string | undefined {
  if (outcome === 'Blocked') return 'Blocked'
  if (reason === 'Withheld') return isOfChart ? 'Skipped' : undefined
  return lostFields && 'Fields dropped'
}

/** One line for all the targets of which the same is to be said. */
function linesFor(plans: readonly TargetPlan[], isOfChart: boolean): string[] {
  const groups = new Map<string, { headline: string; message?: string; names: string[] }>()
  for (const plan of plans) {
    const headline = headlineOf(plan, isOfChart)
    if (!headline) continue
    const key = `${headline}/${plan.message}`
    const group = groups.get(key) ?? { headline, message: plan.message, names: [] }
    group.names.push(plan.target)
    groups.set(key, group)
  }
  return [...groups.values()].map(({ headline, message, names }) => {
    const more = names.length > MOST_TARGETS_NAMED ? ` and ${names.length - MOST_TARGETS_NAMED} more` : ''
    const where = `${names.length > 1 ? 'targets' : 'target'} ${names.slice(0, MOST_TARGETS_NAMED).join(', ')}${more}`
    return `${headline} on ${where}: ${message}`
  })
}

async function aboutOverride({ registry, request: { cluster }, object: override }: Attempt): Promise<string[]> {
  const sketch = await Sketch.of(registry)
  await sketch.assume(overrideKind, cluster, override)
  const isTouched = ({ overrides }: TargetPlan) => overrides?.some((it) => it.startsWith(`${override.metadata.name}[`))
  const lines: string[] = []
  let tried = 0
  for await (const { kind, object } of selectedBy(sketch, cluster, override as Override)) {
    const { targets } = await forecast(sketch, kind, cluster, object)
    lines.push(...linesFor(targets.filter(isTouched), false).map((it) => `${kind.kind} ${object.metadata.name}: ${it}`))
    if (++tried === MOST_TRIED) break
  }
  return lines
}

async function aboutObject({ registry, request: { api, cluster, namespace }, object }: Attempt): Promise<string[]> {
  let client = new LocalClient(registry, 'cellplane-plan')
  const isAssigned = !namespace || (await client.recall(assignmentKind, { cluster, namespace })).length > 0
  if (!isAssigned && (await placementsOver(client, cluster, namespace)).length === 0) return []
  // The first object of a namespace is the one that gets it its targets, and one that names targets may add to them.
  if (!isAssigned || pinsOf(object)) {
    const sketch = await Sketch.of(registry)
    await sketch.assume(api.kind, cluster, object)
    await reconcileNamespace(sketch, cluster, namespace)
    client = sketch
  }
  const { targets, warnings } = await forecast(client, api.kind, cluster, object)
  return [...linesFor(targets, isOfHelmChart(object)), ...warnings]
}

/** The controller only keeps track of Placements, so that a write to a workspace with none reads nothing more. */
export function lossWarnings(): { controller: Controller; admission: Admission } {
  const placed = new SetMap()
  return {
    controller: {
      name: 'planning',
      start: (context) =>
        context.observe(placementKind, ({ cluster, name, current }) =>
          placed.set(cluster, name, current !== undefined),
        ),
    },
    admission: {
      async warnings(attempt) {
        const { api, cluster } = attempt.request
        if (!placed.has(cluster) || attempt.object.metadata.deletionTimestamp) return []
        if (api.kind !== overrideKind && !canBeDelivered(api.kind)) return []
        return (api.kind === overrideKind ? aboutOverride(attempt) : aboutObject(attempt)).catch((error: unknown) => {
          // What cannot be foreseen, as in a workspace that is being deleted, is no reason to refuse the write.
          if (error instanceof ApiError) return []
          throw error
        })
      },
    },
  }
}
