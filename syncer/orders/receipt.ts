/** What the syncer notes about an attempt, so that it can tell without writing whether another is needed. */
import type { Copy } from '../cluster/copy.js'

export interface Receipt {
  /** The order's. */
  hash: string
  /** The copy's `ownedFields` after the apply. Unset if nothing was applied because of a loss. */
  fields?: string
  /** The replica count that admission made of the one that was sent. */
  replicas?: string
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

export interface Wanted {
  hash: string
  /** Unset if the order has none, or if an autoscaler decides. */
  replicas?: number
}

/** Whether the copy is still as the apply that the receipt is for has left it. */
export function isIntact(copy: Copy, receipt: Receipt, { hash, replicas }: Wanted): boolean {
  if (receipt.hash !== hash || copy.marks.hash !== hash || receipt.fields !== copy.ownedFields) return false
  const actual = copy.state.replicas
  return replicas === undefined || actual === replicas || String(actual) === receipt.replicas
}
