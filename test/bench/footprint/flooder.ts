/** Sends requests as fast as they are answered, until it is ended. Prints how many have been. */
import { text } from 'node:stream/consumers'
import type { Endpoint } from '../../support/requester.js'
import { configMapsIn, creation, withClients } from './traffic.js'

export interface Flood {
  endpoint: Endpoint
  clients: number
  /** Unset: creates ConfigMaps. */
  path?: string
}

const { endpoint, clients, path } = JSON.parse(await text(process.stdin)) as Flood
let answered = 0
await withClients(endpoint, clients, async (connections) => {
  await Promise.all(connections.map((it) => it.send({ method: 'GET', path: `${configMapsIn()}?limit=1` })))
  setInterval(() => console.log(answered), 100)
  await Promise.all(
    connections.map(async (connection) => {
      for (; ; answered++) await connection.send(path ? { method: 'GET', path } : creation('flood'))
    }),
  )
})
