/** Sockets written to in one turn of the event loop. Each takes some tens of microseconds. */
const WRITES_PER_TURN = 32

const waiting: (() => void)[] = []
let writes = 0

function nextTurn(): void {
  const admitted = waiting.splice(0, WRITES_PER_TURN)
  writes = admitted.length
  if (writes > 0) setImmediate(nextTurn)
  for (const resume of admitted) resume()
}

/**
 * Lets a watch write now, or gives a promise of its turn. So a change with thousands of watchers does not hold up
 * requests, and the changes that come meanwhile go out together, in one write for each watcher.
 */
export function turnToWrite(): Promise<void> | undefined {
  if (writes >= WRITES_PER_TURN) return new Promise((resume) => waiting.push(resume))
  if (writes++ === 0) setImmediate(nextTurn)
  return undefined
}
