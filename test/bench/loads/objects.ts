/** A store of 1,000,000 ConfigMaps: filling it, starting on it, and listing it whole. */
import assert from 'node:assert/strict'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Benchmark, Run } from '../benchmark.js'
import { sized, timed, withHub, type Hub } from '../footprint/hub.js'
import { creation, namespaceCreation, sendAll, withClients } from '../footprint/traffic.js'
import type { Connection } from '../throughput/client.js'

const MiB = 2 ** 20
const ITEM = Buffer.from('"uid":"')

const bytesIn = (dir: string) =>
  readdirSync(dir).reduce((sum, name) => sum + (statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0), 0)

/** In one request with no limit, and without keeping the answer. */
async function countListed(client: Connection): Promise<number> {
  let count = 0
  let rest = Buffer.alloc(0)
  const onData = (chunk: Buffer) => {
    const text = Buffer.concat([rest, chunk])
    for (let at = text.indexOf(ITEM); at >= 0; at = text.indexOf(ITEM, at + 1)) count++
    rest = text.subarray(1 - ITEM.length)
  }
  await client.send({ method: 'GET', path: '/api/v1/configmaps' }, { onData })
  return count
}

async function measure(run: Run, hub: Hub) {
  const [count, namespaces] = [sized(run, 1_000_000), sized(run, 100)]
  const tenant = await hub.tenant('team')
  const [fill] = await withClients(tenant, 64, async (clients) => {
    await sendAll(clients, namespaces, (index) => namespaceCreation(`app-${index}`))
    const create = (index: number) => {
      if (index > 0 && index % 100_000 === 0) run.note(`${index} objects, ${Math.round(hub.memory() / MiB)} MiB`)
      return creation(`app-${Math.floor((index / count) * namespaces)}`)
    }
    return timed(() => sendAll(clients, count, create))
  })
  const [fillCpu, fillPeak] = [hub.cpu(), hub.peakMemory()]

  const restart = await hub.restart()
  const [restartCpu, restartPeak] = [hub.cpu(), hub.peakMemory()]
  await hub.settle()
  const cpuBefore = hub.cpu()
  const [list, listed] = await timed(() => withClients(tenant, 1, ([client]) => countListed(client)))
  assert.equal(listed, count)
  const rows: [string, number, string?][] = [
    ['ConfigMaps of 1 KB', count],
    ['Store on disk (MiB)', bytesIn(join(hub.dataDir, 'store')) / MiB],
    ['Created by 64 clients (per s)', count / fill],
    ['Created (per CPU-s)', count / fillCpu],
    ['Peak memory while creating (MiB resident)', fillPeak / MiB, 'under 1,024'],
    ['Ready again after a kill (s)', restart, 'at most 10'],
    ['CPU until ready again (s)', restartCpu],
    ['Peak memory until ready again (MiB resident)', restartPeak / MiB, 'under 1,024'],
    ['One list of them all (s)', list],
    ['Listed (per CPU-s)', count / (hub.cpu() - cpuBefore)],
    ['Peak memory by the end of that list (MiB resident)', hub.peakMemory() / MiB, 'bounded'],
  ]
  return rows.map(([Measure, Figure, Goal = '']) => ({ Measure, Figure, Goal }))
}

const objects: Benchmark = (run) => withHub(run, (hub) => measure(run, hub))

export default objects
