import { annotations } from '../../apis/cellplane/names.js'
import type { KubeObject } from '../../apis/meta.js'
import { getOwn } from '../../src/runtime/json.js'
import { changedFields } from '../../src/runtime/changed-fields.js'
import { LONGEST_MESSAGE, type Outcome } from './outcome.js'

/** The fields whose change restarts, adds or removes Pods, or replaces a credential. */
const DELICATE_BY_KIND: Record<string, RegExp> = { Pod: /^spec\b/, Secret: /^data\b/ }
const DELICATE = /^spec\.(replicas|template|jobTemplate\.spec\.template)\b/

/** Why `live` is not adopted without `overwrite`, if it is not. `preview` is what a dry run makes of it. */
export function adoptionBarrier(live: KubeObject, preview: KubeObject): Outcome | undefined {
  const delicate = getOwn(DELICATE_BY_KIND, live.kind) ?? DELICATE
  const fields = changedFields(live, preview).filter((path) => delicate.test(path))
  if (fields.length === 0) return undefined
  const advice = `; make the object match, or set ${annotations.adopt}: overwrite`
  const finding = `adopting it would change ${fields.join(', ')}`.slice(0, LONGEST_MESSAGE - advice.length)
  return { phase: 'Blocked', reason: 'AdoptionWouldChange', message: finding + advice }
}
