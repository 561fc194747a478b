import { parseKey } from '../registry/keys.js'
import type { Registry } from '../registry/registry.js'
import type { Listener } from './feed.js'

export interface Surveyor {
  see: Listener
  /** All that there was at this revision has been told. */
  done(revision: number): void
}

/** Requests are served between pages. */
const pages = { limit: 500, inPassing: true }

/** Tells of every object in the store as if it had just been created, in one pass however many want to know. */
export async function survey(
  store: Registry['store'],
  surveyors: readonly Surveyor[],
  signal: AbortSignal,
): Promise<void> {
  if (surveyors.length === 0) return
  let page = await store.list('', pages)
  const { revision } = page
  for (;;) {
    // The disk is read while this page is looked at.
    const next = page.more ? store.list('', { ...pages, after: page.entries.at(-1)?.key, revision }) : undefined
    for (const current of page.entries) {
      const key = parseKey(current.key)
      const change = { key: current.key, revision: current.revision, current }
      if (key) for (const { see } of surveyors) see(change, key)
    }
    if (!next) break
    page = await next
    signal.throwIfAborted()
  }
  for (const surveyor of surveyors) surveyor.done(revision)
}
