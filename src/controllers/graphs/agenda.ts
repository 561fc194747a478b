import { SetMap } from '../../runtime/set-map.js'
import type { ControllerContext, Queue } from '../controller.js'
import type { Attention, Interests } from './interests.js'

/** A run may wait for a cluster that does not answer, so one workspace gets only a few of the places. */
const PLACES = 64
const PLACES_PER_WORKSPACE = 4
/** A graph can read what it writes, and so wake itself for ever. */
const RUNS_PER_SECOND = 20
const FIRST_RETRY_MS = 250
const LONGEST_RETRY_MS = 30_000

type Key = readonly [cluster: string, ...string[]]

/** `work` says whether something failed that no watch would report as mended. */
export function agendaOf<K extends Key>(
  context: ControllerContext,
  interests: Interests,
  work: (key: K, attention: Attention) => Promise<boolean>,
): Queue<K> {
  const [running, parked] = [new SetMap(), new SetMap()]
  const failures = new Map<string, number>()
  let recent = { second: 0, runs: new Map<string, number>() }

  function isTooBusy(id: string): boolean {
    const second = Math.floor(performance.now() / 1000)
    if (second !== recent.second) recent = { second, runs: new Map() }
    const runs = (recent.runs.get(id) ?? 0) + 1
    recent.runs.set(id, runs)
    return runs > RUNS_PER_SECOND
  }

  async function run(key: K, id: string): Promise<void> {
    if (isTooBusy(id)) return queue.addAfter(key, 1000)
    const wake = () => queue.add(key)
    if (!(await interests.during(id, wake, (attention) => work(key, attention)))) return void failures.delete(id)
    const count = failures.get(id) ?? 0
    failures.set(id, count + 1)
    queue.addAfter(key, Math.min(FIRST_RETRY_MS * 2 ** count, LONGEST_RETRY_MS))
  }

  const queue: Queue<K> = context.queue<K>(async (key) => {
    const [[cluster], id] = [key, JSON.stringify(key)]
    const isFull = [...running.get(cluster)].length >= PLACES_PER_WORKSPACE
    parked.set(cluster, id, isFull)
    if (isFull) return
    running.set(cluster, id, true)
    try {
      await run(key, id)
    } finally {
      running.set(cluster, id, false)
      const [next] = parked.get(cluster)
      if (next) {
        parked.set(cluster, next, false)
        queue.add(JSON.parse(next) as K)
      }
    }
  }, PLACES)
  return queue
}
