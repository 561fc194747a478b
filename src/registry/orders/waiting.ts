/**
 * While an order stands, its outcome is the syncer's to write. A wait that the hub imposes is shown in its place, and
 * the syncer's word is kept in `status.standing` until the wait is over.
 */
import type { DeliveryStatus } from '../../../apis/cellplane/delivery.js'

export type Wait = NonNullable<DeliveryStatus['standing']>

const outcomeOf = ({ phase, reason, message }: Wait): Wait => ({ phase, reason, message })

export const waitOf = (status: DeliveryStatus): Wait | undefined => status.standing && outcomeOf(status)

export function withoutWait(status: DeliveryStatus): DeliveryStatus {
  return status.standing ? { ...status, ...outcomeOf(status.standing), standing: undefined } : status
}

export function withWait(status: DeliveryStatus, wait: Wait | undefined): DeliveryStatus {
  const plain = withoutWait(status)
  return wait ? { ...plain, ...outcomeOf(wait), standing: outcomeOf(plain) } : plain
}
