/** A write to a socket takes some tens of microseconds. */
const LEAST_WRITES_PER_TURN = 12
/** However many wait, and however busy the server is with requests, no watch waits for more turns than this. */
const MOST_TURNS = 32
const PAUSE_MS = 1

const waiting: (() => void)[] = []
let writes = 0
let writesPerTurn = LEAST_WRITES_PER_TURN

function nextTurn(): void {
  writesPerTurn = Math.max(writesPerTurn, Math.ceil(waiting.length / MOST_TURNS))
  const admitted = waiting.splice(0, writesPerTurn)
  writes = admitted.length
  if (writes > 0) setTimeout(nextTurn, PAUSE_MS)
  else writesPerTurn = LEAST_WRITES_PER_TURN
  for (const resume of admitted) resume()
}

/**
 * Calls back when a watch may write: at once, or in a later turn. So a change with thousands of
 * watchers does not hold up requests, and the changes that come meanwhile go out together, in one write to each.
 */
export function onTurnToWrite(resume: () => void): void {
  if (writes >= writesPerTurn || waiting.length > 0) return void waiting.push(resume)
  if (writes++ === 0) setTimeout(nextTurn, PAUSE_MS)
  resume()
}
