/** What became of an order, and whether the hub knows it. */
import type { OrderReport } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import type { ApiError } from '../../src/runtime/errors.js'
import { isObject, jsonEqual, valueAt } from '../../src/runtime/json.js'
import type { HeldOrder } from './book.js'

export type Outcome = Omit<OrderReport, 'uid' | 'generation'>

/** What to do after looking at an order. With nothing in it, an event will bring the order up again. */
export interface Result {
  outcome?: Outcome
  /** A Delete or Release order has been carried out. */
  done?: boolean
  /** No watch will tell when to look again. */
  againInMs?: number
}

/** The hub words the phases that need no explanation, and adds the lost fields that it foresaw. */
export function isNews(outcome: Outcome, { spec, status }: HeldOrder): boolean {
  // The hub keeps the result of a copy that has finished, whatever becomes of the copy.
  if (spec.action === 'Hold' && status.phase === 'Synced') return false
  if (!jsonEqual(outcome.copy, status.copy) || outcome.fingerprint !== status.fingerprint) return true
  if (spec.action === 'Hold') return false
  if (outcome.phase !== status.phase) return true
  if (outcome.lostFields?.some((path) => !status.lostFields?.includes(path))) return true
  if (outcome.reason === undefined) return false
  return outcome.reason !== status.reason || (!outcome.lostFields && outcome.message !== status.message)
}

export const LONGEST_MESSAGE = 2000
/** Anything shorter occurs in any text, and striking it out would give it away. */
const SHORTEST_SECRET = 4

/** Each value of a Secret in the forms in which a webhook or a policy might quote it, longest first. */
function secretsIn(object: KubeObject | undefined): string[] {
  const data = object?.kind === 'Secret' ? valueAt(object, ['data']) : undefined
  const forms = Object.values(isObject(data) ? data : {}).flatMap((encoded) => {
    const text = Buffer.from(String(encoded), 'base64').toString().trim()
    return [String(encoded), text, JSON.stringify(text).slice(1, -1)]
  })
  return forms.filter((form) => form.length >= SHORTEST_SECRET).sort((a, b) => b.length - a.length)
}

/** The cluster's own words. */
export function refusal(error: ApiError, sent?: KubeObject): Outcome {
  const words = error.message || `refused with the code ${error.code}`
  const message = secretsIn(sent).reduce((text, secret) => text.replaceAll(secret, '[redacted]'), words)
  return { phase: 'Failed', reason: error.reason || 'Refused', message: message.slice(0, LONGEST_MESSAGE) }
}

/** Keeps what the order's last attempt has left. */
export function heldByPause({ spec, status }: HeldOrder): Outcome {
  const { fingerprint, lostFields, copy } = status
  const phase = spec.action === 'Delete' ? 'Deleting' : 'Pending'
  return { phase, reason: 'TargetPaused', message: 'the target is paused', fingerprint, lostFields, copy }
}

export function lossOutcome(phase: 'Synced' | 'Blocked', lostFields: string[]): Outcome {
  if (lostFields.length === 0) return { phase }
  if (phase === 'Synced') return { phase, lostFields }
  const message = `the cluster would drop ${lostFields.join(', ')}`.slice(0, LONGEST_MESSAGE)
  return { phase, reason: 'FieldLoss', message, lostFields }
}
