import type { Terminal } from './terminal.js'

const STEPS = 10

/** Tells a line for each tenth of the entries that is done, which suits a log as well as a terminal. */
export function entryProgress(terminal: Terminal, doing: string): (done: number, total: number) => void {
  let told = -1
  return (done, total) => {
    const step = Math.floor((STEPS * done) / total)
    if (step > told) terminal.tell([`${doing}: ${done} of ${total} entries (${Math.floor((100 * done) / total)}%)`])
    told = step
  }
}
