/** A signal searches its listeners one by one at each addition and removal, and one of ours may have thousands. */
const listenersOf = new WeakMap<AbortSignal, Set<() => void>>()

function sharedListeners(source: AbortSignal): Set<() => void> {
  const known = listenersOf.get(source)
  if (known) return known
  const listeners = new Set<() => void>()
  listenersOf.set(source, listeners)
  source.addEventListener('abort', () => listeners.forEach((listener) => listener()))
  return listeners
}

/**
 * Listens to a long-lived signal for as long as a short-lived one has not aborted. The `signal` option of
 * `addEventListener` would not do: Node 20 loses its effect in a garbage collection, and the listener stays for good.
 */
export function onAbortUntil(source: AbortSignal, until: AbortSignal, listener: () => void): void {
  if (until.aborted) return
  const listeners = sharedListeners(source).add(listener)
  until.addEventListener('abort', () => listeners.delete(listener))
}

/** Stops waiting for work that others share, and that therefore goes on. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(signal?.reason as Error)
    if (signal?.aborted) giveUp()
    signal?.addEventListener('abort', giveUp)
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', giveUp))
  })
}
