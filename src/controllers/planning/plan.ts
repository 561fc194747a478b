/** Answers `cellplane plan`: applies a set of manifests to a sketch of the hub, schedules it, and renders. */
import type { Override } from '../../../apis/cellplane/override.js'
import type { ObjectPlan, PlanAnswer, PlanRequest } from '../../../apis/cellplane/plan.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { User } from '../../registry/authority.js'
import { keyOf } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import { addressOf } from '../../registry/local-client.js'
import type { Registry } from '../../registry/registry.js'
import { ApiError, errors } from '../../runtime/errors.js'
import { isObject } from '../../runtime/json.js'
import { reconcileWorkspace } from '../scheduling/reconcile.js'
import { forecast } from './forecast.js'
import { namespaceAround } from './inputs.js'
import { selectedBy } from './selected.js'
import { Sketch } from './sketch.js'
import { identify, tryToApply, type Manifest } from './trial.js'

const MOST_OBJECTS = 2000

interface Entry {
  plan: ObjectPlan
  /** Unset if the hub would refuse it. */
  admitted?: { kind: Kind; object: KubeObject }
}

function readRequest(body: unknown): Required<PlanRequest> {
  const { objects, namespace = '' } = isObject(body) ? body : {}
  if (!Array.isArray(objects) || typeof namespace !== 'string') {
    throw errors.badRequest('the body must be {objects: [MANIFEST, ...], namespace: NAME}')
  }
  if (objects.length > MOST_OBJECTS) throw errors.tooLarge(`the limit for a plan is ${MOST_OBJECTS} objects`)
  return { objects, namespace: namespace || 'default' }
}

async function admit(real: Registry, sketch: Sketch, who: { cluster: string; caller: User }, manifest: Manifest) {
  const warnings: string[] = []
  const entry: Entry = { plan: { ...manifest.identity, warnings, targets: [] } }
  // Rules that warn look at the real hub, in which the rest of the set is missing.
  const admission = real.admission.map((rule) => ({ ...rule, warnings: undefined }))
  try {
    const object = await tryToApply({ ...sketch.registry, admission }, who, manifest, (it) => warnings.push(it))
    const kind = manifest.api?.kind as Kind
    await sketch.assume(kind, who.cluster, object)
    entry.plan.name = object.metadata.name
    entry.admitted = { kind, object }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    entry.plan.error = error.message
  }
  return entry
}

/** The stored objects that the set's Overrides would change. Whoever may write those may read these. */
async function alsoAffected(sketch: Sketch, cluster: string, entries: readonly Entry[]): Promise<Entry[]> {
  const admitted = entries.flatMap((entry) => entry.admitted ?? [])
  const seen = new Set(admitted.map(({ kind, object }) => keyOf(kind, addressOf(cluster, object))))
  const affected: Entry[] = []
  for (const override of admitted.filter(({ kind }) => kind === overrideKind)) {
    for await (const { kind, object } of selectedBy(sketch, cluster, override.object as Override)) {
      const key = keyOf(kind, addressOf(cluster, object))
      if (seen.has(key) || seen.size >= 2 * MOST_OBJECTS) continue
      seen.add(key)
      const { name, namespace } = object.metadata
      const plan = { apiVersion: object.apiVersion, kind: kind.kind, namespace, name, targets: [] }
      affected.push({ plan, admitted: { kind, object } })
    }
  }
  return affected
}

export async function planObjects(real: Registry, cluster: string, caller: User, body: unknown): Promise<PlanAnswer> {
  const { objects, namespace } = readRequest(body)
  const kinds = await real.catalog.kindsIn(cluster)
  const manifests = objects.map((object) => identify(kinds, object, namespace))
  const sketch = await Sketch.of(real)
  const results = new Map<Manifest, Entry>()
  const rankOf = ({ api }: Manifest) => (api?.kind === namespaceKind ? 0 : 1)
  for (const manifest of manifests.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    results.set(manifest, await admit(real, sketch, { cluster, caller }, manifest))
  }
  const asked = manifests.flatMap((manifest) => results.get(manifest) ?? [])
  const entries = [...asked, ...(await alsoAffected(sketch, cluster, asked))]

  const namespaces = entries.map(({ admitted: it }) => it && namespaceAround(it.kind, addressOf(cluster, it.object)))
  await reconcileWorkspace({ client: sketch }, cluster, new Set(namespaces.flatMap((name) => name || [])), () => true)

  const plans: ObjectPlan[] = []
  for (const { plan, admitted } of entries) {
    const found = admitted && (await forecast(sketch, admitted.kind, cluster, admitted.object))
    const warnings = [...(plan.warnings ?? []), ...(found?.warnings ?? [])]
    plans.push({ ...plan, ...found, warnings: warnings.length > 0 ? warnings : undefined })
  }
  return { objects: plans }
}
