/** What 10,000 empty workspaces cost. */
import type { Endpoint } from '../../support/requester.js'
import { median, type Benchmark, type Run } from '../benchmark.js'
import { cpuAtRest, MB, sized, timed, withHub, type Hub } from '../footprint/hub.js'
import { configMapsIn, creation, latencyOf, withClients } from '../footprint/traffic.js'

/** Medians in milliseconds, for each tenant. They take turns, so that whatever else the machine does falls on both. */
function latencies(run: Run, [first, second]: Endpoint[]) {
  return withClients(first, 1, ([one]) =>
    withClients(second, 1, async ([other]) => {
      const sides = [one, other].map((client) => ({ client, create: [], get: [] }))
      const count = sized(run, 3000, 20)
      for (let index = 0; index < count; index++) {
        for (const { client, create, get } of sides) {
          create.push(await latencyOf(client, creation('default', `${index}`)))
          get.push(await latencyOf(client, { method: 'GET', path: `${configMapsIn()}/${index}` }))
        }
      }
      // The first half only warms up.
      const warm = (values: number[]) => median(values.slice(count / 2))
      return sides.map(({ create, get }) => ({ create: warm(create), get: warm(get) }))
    }),
  )
}

async function measure(run: Run, hub: Hub) {
  const count = sized(run, 10_000)
  const tenant = await hub.tenant('team')
  await hub.settle()
  const [memoryBefore, cpuBefore] = [hub.memory(), hub.cpu()]
  const [seconds] = await timed(() => hub.addWorkspaces(count))
  await hub.settle()
  const [memory, cpu] = [hub.memory() - memoryBefore, hub.cpu() - cpuBefore]
  const atRest = await cpuAtRest(Math.max(0.2, 5 * run.size), hub.pid())
  const [crowded, alone] = await withHub(run, async (bare) => latencies(run, [tenant, await bare.tenant('team')]))
  const restart = await hub.restart()
  await hub.settle()
  const rows: [string, number, string?][] = [
    ['Empty workspaces', count],
    ['Made and Ready (per s)', count / seconds, 'at least 300'],
    ['CPU to make one (ms)', (cpu / count) * 1000],
    ['Memory for each, right after making them (KB resident)', memory / count / 1000, 'at most 20'],
    ['Memory for each, after a restart (KB resident)', (hub.memory() - memoryBefore) / count / 1000, 'at most 20'],
    ['Memory of the hub without them (MB resident)', memoryBefore / MB],
    ['CPU at rest (% of a core)', atRest * 100, 'none'],
    ['Median get beside them (ms)', crowded.get, `${alone.get.toFixed(2)}, as on a hub without them`],
    ['Median create beside them (ms)', crowded.create, `${alone.create.toFixed(2)}, as on a hub without them`],
    ['Ready again after a kill (s)', restart],
  ]
  return rows.map(([Measure, Figure, Goal = '']) => ({ Measure, Figure, Goal }))
}

const workspaces: Benchmark = (run) => withHub(run, (hub) => measure(run, hub))

export default workspaces
