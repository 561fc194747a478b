import { setTimeout as sleep } from 'node:timers/promises'

type Falsy = false | 0 | '' | null | undefined

/** A benchmark that times a wait shortens this. */
export const polling = { longestPauseMs: 250 }

/** Retries until `check` gives a truthy value without throwing, and returns that value. */
export async function eventually<T>(
  description: string,
  check: () => T | Falsy | Promise<T | Falsy>,
  { timeoutMs = 60_000 } = {},
): Promise<T> {
  const deadline = Date.now() + timeoutMs
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 2, polling.longestPauseMs)) {
    let last: string
    try {
      const value = await check()
      if (value) return value
      last = `the check gave ${JSON.stringify(value)}`
    } catch (error) {
      last = error instanceof Error ? error.message : String(error)
    }
    if (Date.now() >= deadline) throw new Error(`waited ${timeoutMs} ms for ${description}: ${last}`)
    await sleep(pauseMs)
  }
}
