/**
 * Listens to a long-lived signal for as long as a short-lived one has not aborted. The `signal` option of
 * `addEventListener` would not do: Node 20 loses its effect in a garbage collection, and the listener stays for good.
 */
export function onAbortUntil(source: AbortSignal, until: AbortSignal, listener: () => void): void {
  if (until.aborted) return
  source.addEventListener('abort', listener)
  until.addEventListener('abort', () => source.removeEventListener('abort', listener))
}
