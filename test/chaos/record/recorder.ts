/** Runs concurrent clients and watchers against a hub, and keeps what they saw. */
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../../support/eventually.js'
import type { Endpoint } from '../../support/requester.js'
import type { History, Request, Stream } from '../model/history.js'
import type { Random } from '../random.js'
import { chooseRequest, KEYS, perform } from './client.js'
import { doorTo, versionOf } from './door.js'

export const CLIENTS = 4
const COLLECTION = '/api/v1/namespaces/default/configmaps'
const RUSH_MS = 100

export type Recorder = Awaited<ReturnType<typeof startRecorder>>

/** `endpoints` lead into one workspace, which has no ConfigMap yet. Each request takes any of them. */
export async function startRecorder(endpoints: Endpoint[], random: Random) {
  const doors = endpoints.map((endpoint) => doorTo(endpoint, COLLECTION))
  const history: History = { operations: [], streams: [] }
  const lastSeen = new Map<string, number>()
  let tick = 0
  /** Aborted during a rush. */
  let calm = new AbortController()
  let [isAsking, isWatching] = [true, true]

  async function record(request: Request, random: Random) {
    const began = ++tick
    const outcome = await perform(() => random.pick(doors), request)
    history.operations.push({ ...request, began, ended: ++tick, outcome })
    if (request.verb === 'list') return outcome
    if (outcome.is === 'found') lastSeen.set(request.key, outcome.version.revision)
    else if (outcome.is === 'written' && outcome.revision) lastSeen.set(request.key, outcome.revision)
    else if (outcome.is === 'written' || outcome.is === 'absent') lastSeen.delete(request.key)
    return outcome
  }

  async function client(name: string) {
    const own = random.fork(name)
    for (let turn = 0; isAsking; turn++) {
      const { is } = await record(chooseRequest(own, `${name}/${turn}`, lastSeen), own)
      const pauseMs = own.between(0, 800)
      if (is === 'unknown' || is === 'refused') await sleep(pauseMs / 4)
      else if (!calm.signal.aborted) await sleep(pauseMs, undefined, { signal: calm.signal }).catch(() => {})
    }
  }

  /** Follows a stream over one connection. */
  async function resume(stream: Stream, own: Random, longestSeconds: number) {
    const query = `resourceVersion=${stream.reached}${stream.key ? `&fieldSelector=metadata.name=${stream.key}` : ''}`
    try {
      for await (const { type, object } of own.pick(doors).watch(query, own.between(1, longestSeconds))) {
        if (type === 'ERROR') {
          if (object.code === 410) stream.expired = object.message
          throw new Error(object.message)
        }
        stream.reached = Number(object.metadata.resourceVersion)
        if (type !== 'BOOKMARK') stream.changes.push({ type, key: object.metadata.name, ...versionOf(object) })
      }
    } catch {
      await sleep(own.between(20, 300))
    }
  }

  const listedRevision = (own: Random) =>
    eventually('a list is answered', async () => {
      const outcome = await record({ verb: 'list' }, own)
      return outcome.is === 'listed' && outcome.revision
    })

  const open = new Set<Stream>()
  /** After `connections`, it starts over with a new list. */
  async function watcher(name: string, from: number, { key = undefined, seconds = 4, connections = Infinity }) {
    const own = random.fork(name)
    while (isWatching) {
      const stream: Stream = { name, key, from, reached: from, changes: [] }
      history.streams.push(stream)
      open.add(stream)
      for (let i = 0; i < connections && isWatching && !stream.expired; i++) await resume(stream, own, seconds)
      open.delete(stream)
      while (isWatching && from === stream.from) from = await listedRevision(own).catch(() => from)
    }
  }

  const first = await listedRevision(random.fork('first'))
  const watchers = [
    watcher('steady', first, { seconds: 8 }),
    watcher('restless', first, { seconds: 1 }),
    watcher('relisting', first, { connections: 2 }),
    watcher('narrow', first, { key: KEYS[0], seconds: 2 }),
  ]
  const clients = Array.from({ length: CLIENTS }, (_, i) => client(`client-${i}`))

  async function stop() {
    isAsking = isWatching = false
    await Promise.all(doors.map((door) => door.close()))
    await Promise.all([...clients, ...watchers])
  }

  return {
    history,
    /** Resolves while the clients go as fast as they can, so that a fault meets writes in flight. */
    async rush() {
      if (!calm.signal.aborted) setTimeout(() => (calm = new AbortController()), RUSH_MS + 50)
      calm.abort()
      await sleep(RUSH_MS)
    },
    /** Resolves once a write that is sent from now on has been acknowledged. */
    async untilServed() {
      const [now, known] = [tick, history.operations.length]
      const isServed = ({ began, outcome }) => began > now && outcome.is === 'written'
      await eventually('a write is acknowledged', () => history.operations.slice(known).some(isServed))
    },
    /** Ends the clients, reads what is left, and lets the watchers catch up with it. */
    async finish() {
      isAsking = false
      await Promise.all(clients)
      let last = await listedRevision(random.fork('last'))
      // One of these reaches every watcher, which spares waiting for bookmarks.
      for (const verb of ['create', 'patch'] as const) {
        const outcome = await record({ verb, key: KEYS[0], value: verb }, random)
        if (outcome.is === 'written') last = Math.max(last, outcome.revision)
      }
      await eventually('the watchers have caught up', () => [...open].every(({ reached }) => reached >= last))
      await stop()
    },
    stop,
  }
}
