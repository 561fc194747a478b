import { setTimeout as sleep } from 'node:timers/promises'

const FIRST_PAUSE_MS = 20
const LONGEST_PAUSE_MS = 500

/** For a person who waits at a terminal. Gives the first value that is `done`, or the last one when time is up. */
export async function poll<T>(
  read: () => Promise<T>,
  done: (value: T) => boolean,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<T> {
  const deadline = performance.now() + timeoutMs
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    const value = await read()
    const leftMs = deadline - performance.now()
    if (done(value) || leftMs <= 0) return value
    await sleep(Math.min(pauseMs, leftMs), undefined, { signal })
  }
}
