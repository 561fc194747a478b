/** What the syncer notes about an attempt, so that it can tell without writing whether another is needed. */
import type { DeliveryStatus } from '../../apis/cellplane/delivery.js'
import type { Copy } from '../cluster/copy.js'
import { lossOutcome, type Outcome } from './outcome.js'

export interface Receipt {
  /** The order's. */
  hash: string
  /** The copy's `ownedFields` after the apply. Unset if nothing was applied because of a loss. */
  fields?: string
  /** The replica count that admission made of the one that was sent. */
  replicas?: string
  /** Set if the copy was left with no replicas because the order asked for none. */
  idle?: string
  /** If fields were lost: the version of the cluster that lost them. */
  lostOn?: string
}

/** The form in which the hub keeps a receipt. */
export function fingerprintOf(receipt: Receipt): string {
  const entries = Object.entries(receipt).filter((entry): entry is [string, string] => entry[1] !== undefined)
  return new URLSearchParams(entries).toString()
}

export function receiptOf(fingerprint: string | undefined): Receipt {
  return { hash: '', ...Object.fromEntries(new URLSearchParams(fingerprint)) }
}

/** How the last attempt that came to a verdict ended. */
export interface Verdict {
  receipt: Receipt
  lostFields: string[]
  /** The cluster's at the time. */
  epoch: number
}

/** What a syncer that has just started can tell from a Delivery. */
export function verdictOf({ fingerprint, lostFields = [] }: DeliveryStatus): Verdict {
  const receipt = receiptOf(fingerprint)
  return { receipt, lostFields: receipt.lostOn === undefined ? [] : lostFields, epoch: 0 }
}

export function outcomeOf({ receipt, lostFields }: Verdict): Outcome {
  const phase = receipt.fields === undefined ? 'Blocked' : 'Synced'
  return { ...lossOutcome(phase, lostFields), fingerprint: fingerprintOf(receipt) }
}

export interface Wanted {
  hash: string
  /** Unset if the order has none, or if an autoscaler decides. */
  replicas?: number
}

/** Whether the copy is still as the apply that the receipt is for has left it. */
export function isIntact(copy: Copy | undefined, receipt: Receipt, { hash, replicas }: Wanted): boolean {
  if (receipt.hash !== hash || copy?.marks.hash !== hash || receipt.fields !== copy.ownedFields) return false
  const actual = copy.state.replicas
  return replicas === undefined || actual === replicas || String(actual) === receipt.replicas
}

/** Whether another attempt would end the same way. A loss is tried again when the cluster has changed. */
export function stillStands(
  verdict: Verdict,
  copy: Copy | undefined,
  wanted: Wanted,
  cluster: { version?: string; epoch: number },
): boolean {
  const { receipt, lostFields, epoch } = verdict
  if (receipt.lostOn !== undefined) {
    if (receipt.lostOn !== cluster.version || epoch !== cluster.epoch || lostFields.length === 0) return false
    if (receipt.fields === undefined) return receipt.hash === wanted.hash
  }
  return isIntact(copy, receipt, wanted)
}
