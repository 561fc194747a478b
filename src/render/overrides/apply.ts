import type { KubeObject } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import { normalize } from '../../registry/decoding.js'
import type { Kind } from '../../registry/kind.js'
import { recordOwnership } from '../../registry/ownership.js'
import type { Limit } from '../../registry/quota/counters.js'
import { validateStructure } from '../../registry/structural/index.js'
import { validateMetadata } from '../../registry/validation/metadata.js'
import { ApiError } from '../../runtime/errors.js'
import type { FieldError } from '../../runtime/field-errors.js'
import { clone } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { Blocked } from '../blocked.js'
import { withoutHubMarks } from '../portable.js'
import { applyStep, failure, quoting } from './patch.js'
import type { Step } from './select.js'

/** Leaves room, in a stored body, for what is said about the object. */
const MOST_BYTES = limits.storedObjectBytes - 64 * 1024

/** Makes of the patched content what an update of the hub's object would. */
function asUpdateOf(original: KubeObject, kind: Kind, content: KubeObject): KubeObject {
  const { labels, annotations } = content.metadata
  const metadata = { ...original.metadata, labels, annotations }
  const next = clone({ ...content, metadata, status: original.status })
  // Rendering tells what a user asked for from what the hub filled in by whether a field has a manager.
  const request = { api: storageApi(kind), cluster: '', namespace: metadata.namespace ?? '', name: metadata.name }
  recordOwnership(request, next, original, { manager: 'override' })
  kind.prepareUpdate?.(next, original)
  normalize(kind, next)
  return next
}

/** As for a new object: a field that cannot change on the hub may well differ on a target. */
async function problemWith(kind: Kind, object: KubeObject): Promise<FieldError | undefined> {
  const [ofMetadata] = validateMetadata(object.metadata, undefined, kind)
  const [ofStructure] = kind.custom ? await validateStructure(object, storageApi(kind).version.schema()) : []
  return ofMetadata ?? ofStructure ?? (await kind.validate?.(object))?.[0]
}

async function judged(step: Step, original: KubeObject, content: KubeObject, quotas: readonly Limit[]) {
  const { kind } = step.api
  try {
    const object = asUpdateOf(original, kind, content)
    const problem = await problemWith(kind, object)
    if (problem) return failure(step, `makes ${problem.field} invalid${quoting(step, problem.message)}`)
    const evaded = quotas.find(({ weigh }) => weigh && weigh(object) > weigh(original))
    if (evaded) return failure(step, `would use more ${evaded.name} than the namespace's ResourceQuota has counted`)
    const withheld = kind.sync?.staysOnHub?.(object)
    return withheld ? failure(step, `makes an object that stays on the hub: ${withheld}`) : object
  } catch (error) {
    if (error instanceof ApiError) return failure(step, `does not apply${quoting(step, error.message)}`)
    throw error
  }
}

/** The hub's object as the rules leave it, without the hub's marks. Throws Blocked, naming the rule at fault. */
export async function applyOverrides(
  original: KubeObject,
  steps: readonly Step[],
  quotas: readonly Limit[] = [],
): Promise<KubeObject> {
  const { name, namespace, labels, annotations } = original.metadata
  const metadata = { name, namespace, labels: withoutHubMarks(labels), annotations: withoutHubMarks(annotations) }
  const stages: { step: Step; content: KubeObject }[] = []
  for (const step of steps) {
    const content = applyStep(step, stages.at(-1)?.content ?? { ...original, metadata, status: undefined })
    if (Buffer.byteLength(JSON.stringify(content)) > MOST_BYTES) throw failure(step, 'makes the object too large')
    stages.push({ step, content })
  }

  // Only the result has to be valid. If it is not, the fault lies with the rule since which it has not been.
  let blame: Blocked | undefined
  for (const { step, content } of stages.toReversed()) {
    const result = await judged(step, original, content, quotas)
    if (result instanceof Blocked) blame = result
    else if (blame) break
    else return result
  }
  if (blame) throw blame
  return original
}
