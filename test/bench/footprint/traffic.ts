import { randomBytes } from 'node:crypto'
import type { Endpoint } from '../../support/requester.js'
import { inParallel } from '../benchmark.js'
import { connect, type Call, type Connection } from '../throughput/client.js'

const noise = randomBytes(3 << 20).toString('base64')
let made = 0

export const configMapsIn = (namespace = 'default') => `/api/v1/namespaces/${namespace}/configmaps`

/** Of a ConfigMap with 1 KB that does not compress. */
export function creation(namespace?: string, name = `${process.pid}-${made}`): Call {
  const start = (made++ * 1024) % noise.length
  const data = `"data":{"config":"${noise.slice(start, start + 1024)}"}`
  const body = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"${name}","labels":{"app":"shop"}},${data}}`
  return { method: 'POST', path: configMapsIn(namespace), body }
}

export const namespaceCreation = (name: string): Call => ({
  method: 'POST',
  path: '/api/v1/namespaces',
  body: JSON.stringify({ metadata: { name } }),
})

export async function withClients<T>(endpoint: Endpoint, count: number, use: (clients: Connection[]) => Promise<T>) {
  const clients = Array.from({ length: count }, () => connect(endpoint))
  return use(clients).finally(() => Promise.all(clients.map((client) => client.close())))
}

export const sendAll = (clients: Connection[], count: number, callOf: (index: number) => Call) =>
  inParallel(count, clients.length, (index, id) => clients[id].send(callOf(index)))

/** In milliseconds. */
export async function latencyOf(client: Connection, call: Call): Promise<number> {
  const start = performance.now()
  await client.send(call)
  return performance.now() - start
}
