import assert from 'node:assert/strict'
import { inParallel } from '../benchmark.js'
import type { Connection } from './client.js'
import { configMap, deployment, LABEL } from './objects.js'

export interface Stage {
  /** A namespace of the load's own. */
  namespace: string
  /** Open connections, which are closed after the load. */
  connections(count: number, options?: { http2: boolean }): Promise<Connection[]>
  /** Scales a count to the size of the run. */
  sized(count: number): number
}

/** One timed pass, which gives the number of operations done. `check` is not timed. */
export interface Round {
  run(): Promise<number>
  check(): Promise<void>
}

export interface Load {
  name: string
  /** How many times kube-apiserver's rate the hub should reach, per second and per CPU-second. */
  goals?: [number, number]
  prepare(stage: Stage): Promise<Round>
}

const configMapsIn = (namespace: string) => `/api/v1/namespaces/${namespace}/configmaps`

/** Gives a function that creates ConfigMaps `0`, `1` and so on, and says how many there are by now. */
function creator(namespace: string, clients: Connection[]) {
  const path = configMapsIn(namespace)
  let made = 0
  return async (count: number) => {
    await inParallel(count, clients.length, (_, id) =>
      clients[id].send({ method: 'POST', path, body: configMap(`${made++}`) }),
    )
    return made
  }
}

/** With HTTP/2, as in client-go, all clients share one connection. */
const clientsOf = async ({ connections }: Stage, count: number, http2: boolean): Promise<Connection[]> =>
  http2 ? Array(count).fill((await connections(1, { http2 }))[0]) : connections(count)

const creating =
  (clientCount: number, fullCount: number, { http2 = false } = {}): Load['prepare'] =>
  async (stage) => {
    const clients = await clientsOf(stage, clientCount, http2)
    const [create, count] = [creator(stage.namespace, clients), stage.sized(fullCount)]
    let made = 0
    return {
      async run() {
        made = await create(count)
        return count
      },
      async check() {
        const { metadata } = await clients[0].read(`${configMapsIn(stage.namespace)}/${made - 1}`)
        assert.ok(metadata.managedFields[0].fieldsV1['f:data'])
      },
    }
  }

const applying: Load['prepare'] = async ({ namespace, connections, sized }) => {
  const clients = await connections(16)
  const releases = clients.map(() => 0)
  const pathOf = (id: number) => `/apis/apps/v1/namespaces/${namespace}/deployments/web-${id}`
  const apply = (id: number) =>
    clients[id].send({
      method: 'PATCH',
      path: `${pathOf(id)}?fieldManager=bench`,
      type: 'application/apply-patch+yaml',
      body: deployment(`web-${id}`, ++releases[id]),
    })
  await Promise.all(clients.map((_, id) => apply(id)))
  return {
    run: () => inParallel(sized(2000), clients.length, (_, id) => apply(id)).then(() => sized(2000)),
    async check() {
      for (const [id, client] of clients.entries()) {
        assert.equal((await client.read(pathOf(id))).metadata.generation, releases[id])
      }
    },
  }
}

const getting =
  ({ http2 = false } = {}): Load['prepare'] =>
  async (stage) => {
    const clients = await clientsOf(stage, 16, http2)
    const [path, count] = [configMapsIn(stage.namespace), stage.sized(12_000)]
    const objects = await creator(stage.namespace, clients)(stage.sized(1000))
    const get = (index: number, id: number) => clients[id].send({ method: 'GET', path: `${path}/${index % objects}` })
    return {
      run: () => inParallel(count, clients.length, get).then(() => count),
      check: async () => assert.equal((await clients[0].read(`${path}/0`)).data.config.length, 1024),
    }
  }

const listing =
  (query: string): Load['prepare'] =>
  async ({ namespace, connections, sized }) => {
    const clients = await connections(64)
    const objects = await creator(namespace, clients)(sized(10_000))
    const path = `${configMapsIn(namespace)}?labelSelector=${LABEL}${query}`
    const times = 4
    return {
      run: () => inParallel(times, 1, () => clients[0].send({ method: 'GET', path })).then(() => times * objects),
      check: async () => assert.equal((await clients[0].read(path)).items.length, objects),
    }
  }

const watching: Load['prepare'] = async ({ namespace, connections, sized }) => {
  const [writer, ...watchers] = await connections(201)
  const [create, writes] = [creator(namespace, [writer]), sized(300)]
  const seen = watchers.map(() => 0)
  let [expected, missing] = [0, 0]
  let outcome: { resolve(): void; reject(error: Error): void } | undefined
  const countLines = (id: number, chunk: Buffer) => {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) {
      seen[id]++
      if (--missing === 0) outcome?.resolve()
    }
  }
  const { resourceVersion } = (await writer.read(configMapsIn(namespace))).metadata
  const call = { method: 'GET', path: `${configMapsIn(namespace)}?watch=1&resourceVersion=${resourceVersion}` }
  const follow = (watcher: Connection, id: number) =>
    new Promise<void>((onStart, refuse) => {
      const ended = (error?: Error) => (outcome?.reject ?? refuse)(error ?? new Error('a watch has ended'))
      watcher.send(call, { onStart, onData: (chunk) => countLines(id, chunk) }).then(() => ended(), ended)
    })
  await Promise.all(watchers.map(follow))
  return {
    async run() {
      missing = writes * watchers.length
      const arrived = new Promise<void>((resolve, reject) => (outcome = { resolve, reject }))
      ;[expected] = await Promise.all([create(writes), arrived])
      return writes * watchers.length
    },
    check: async () => assert.deepEqual(new Set(seen), new Set([expected])),
  }
}

export const loads: Load[] = [
  { name: 'Create, 1 client', goals: [1.5, 2.5], prepare: creating(1, 1500) },
  { name: 'Create, 64 clients', goals: [3, 4], prepare: creating(64, 6000) },
  { name: 'Apply a changed Deployment, 16 clients', goals: [4, 8], prepare: applying },
  { name: 'Get, 16 clients', goals: [3.5, 8], prepare: getting() },
  { name: 'List 10,000 by label (objects)', goals: [3, 4], prepare: listing('') },
  { name: 'List, with `resourceVersion=0` (objects)', prepare: listing('&resourceVersion=0') },
  { name: '200 watchers on 300 writes (events)', goals: [1, 1.5], prepare: watching },
  { name: 'Create, 64 clients on one HTTP/2 connection', prepare: creating(64, 6000, { http2: true }) },
  { name: 'Get, 16 clients on one HTTP/2 connection', prepare: getting({ http2: true }) },
]
