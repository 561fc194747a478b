/**
 * What a restore puts in each SyncTarget's `spec.takeOver`. No takeover has this id, and the target's syncer gets no
 * stamp until it is replaced.
 */
export const RESTORED = 'pending-after-restore'

/** Until a restore has ended, this stands in for the store's record of the encryption keys that it needs. */
export const UNFINISHED = 'unfinished restore'
