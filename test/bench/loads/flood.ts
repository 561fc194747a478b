/** What one tenant's flood does to the latency of another. */
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { startProcess } from '../../support/process.js'
import { median, quantile, type Benchmark, type Row, type Run } from '../benchmark.js'
import type { Flood } from '../footprint/flooder.js'
import { sized, timed, withHub, type Hub } from '../footprint/hub.js'
import { configMapsIn, creation, latencyOf, namespaceCreation, sendAll, withClients } from '../footprint/traffic.js'
import type { Connection } from '../throughput/client.js'

const FLOODER = fileURLToPath(new URL('../footprint/flooder.ts', import.meta.url))
const GET = { method: 'GET', path: `${configMapsIn()}/settings` }

/** One request at a time, with pauses, so that each arrives at any moment of the hub's work. */
async function probe(client: Connection, count: number) {
  const latencies: Record<string, number[]> = { get: [], create: [] }
  for (let index = 0; index < count; index++) {
    await sleep(1)
    latencies.get.push(await latencyOf(client, GET))
    await sleep(1)
    latencies.create.push(await latencyOf(client, creation()))
  }
  return latencies
}

async function during<T>(flood: Flood, work: () => Promise<T>) {
  const flooder = startProcess(process.execPath, ['--import', import.meta.resolve('tsx'), FLOODER], {
    input: JSON.stringify(flood),
  })
  const answered = () => Number(flooder.stdout().trimEnd().split('\n').at(-1))
  try {
    const before = await flooder.until('the flood is under way', answered)
    const [seconds, result] = await timed(work)
    assert.ok(flooder.isRunning(), flooder.stderr())
    return { result, rate: (answered() - before) / seconds }
  } finally {
    await flooder.kill()
  }
}

async function measure(run: Run, hub: Hub): Promise<Row[]> {
  const [endpoint, neighbour] = [await hub.tenant('loud'), await hub.tenant('quiet')]
  const [clients, objects, probes] = [sized(run, 256, 16), sized(run, 10_000), sized(run, 1000, 20)]
  await withClients(endpoint, 16, async (connections) => {
    await connections[0].send(namespaceCreation('flood'))
    await sendAll(connections, objects, (index) => creation('default', `${index}`))
  })
  const floods = {
    [`${clients} clients create ConfigMaps`]: { clients },
    [`${clients} clients get one`]: { clients, path: `${configMapsIn()}/0` },
    [`16 clients list ${objects}`]: { clients: 16, path: configMapsIn() },
  }
  return withClients(neighbour, 1, async ([client]) => {
    await client.send(creation('default', 'settings'))
    await probe(client, probes)
    await hub.settle()
    const quiet = await probe(client, probes)
    const rows: Row[] = []
    for (const [name, flood] of Object.entries(floods)) {
      await hub.settle()
      const { result, rate } = await during({ endpoint, ...flood }, () => probe(client, probes))
      for (const [verb, loud] of Object.entries(result)) {
        rows.push({
          Flood: name,
          'Answered (per s)': rate,
          "Other tenant's request": verb,
          'Quiet median (ms)': median(quiet[verb]),
          'Flooded median (ms)': median(loud),
          'Quiet p99 (ms)': quantile(quiet[verb], 0.99),
          'Flooded p99 (ms)': quantile(loud, 0.99),
          'Ratio of p99s': quantile(loud, 0.99) / quantile(quiet[verb], 0.99),
          Goal: 'at most 5',
        })
      }
    }
    return rows
  })
}

const flood: Benchmark = (run) => withHub(run, (hub) => measure(run, hub))

export default flood
