const epoch = Date.UTC(2025, 0)
/** More than any store writes. */
const revisionsPerMs = 50
/** Leaves room in the six bytes of a stored revision, however wrong the clock is. */
const greatest = 2 ** 47

/**
 * A revision that no store has reached by now, unless a clock is wrong. A store that may have gone back in time goes on
 * from here, so that it gives out no revision a second time.
 */
export const clockRevision = (): number => Math.min((Date.now() - epoch) * revisionsPerMs, greatest)
