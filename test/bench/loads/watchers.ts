/** Whether a write costs more because of watchers and workspaces that it does not concern. */
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { connect, type ClientHttp2Session } from 'node:http2'
import type { Endpoint } from '../../support/requester.js'
import { must } from '../../support/users.js'
import { inParallel, median, type Benchmark, type Row, type Run } from '../benchmark.js'
import { sized, withHub, type Hub } from '../footprint/hub.js'
import { configMapsIn, creation, sendAll, withClients } from '../footprint/traffic.js'

/** Watches on one HTTP/2 connection, as client-go holds them. */
class Watchers {
  readonly #session: ClientHttp2Session
  disturbed = 0

  constructor(private readonly endpoint: Endpoint) {
    this.#session = connect(new URL(endpoint.url).origin, { ca: endpoint.ca })
  }

  add(count: number, pathOf: (index: number) => string): Promise<void> {
    const { url, token } = this.endpoint
    return inParallel(count, 32, async (index) => {
      const path = `${new URL(url).pathname}${pathOf(index)}`
      const stream = this.#session.request({ ':path': path, authorization: `Bearer ${token}` })
      for (const event of ['data', 'end', 'error']) stream.on(event, () => this.disturbed++)
      const [headers] = await once(stream, 'response')
      assert.equal(headers[':status'], 200)
    })
  }

  close = () => this.#session.destroy()
}

/** In microseconds. */
function cpuPerWrite(hub: Hub, tenant: Endpoint, count: number): Promise<number> {
  return withClients(tenant, 16, async (clients) => {
    // Handshakes are no part of a write.
    await sendAll(clients, clients.length, () => creation())
    const before = hub.cpu()
    await sendAll(clients, count, () => creation())
    return ((hub.cpu() - before) / count) * 1e6
  })
}

async function measure(run: Run, bare: Hub, crowded: Hub): Promise<Row[]> {
  const [each, workspaces, writes] = [sized(run, 2000), sized(run, 5000), sized(run, 2000, 50)]
  const [alone, tenant] = [await bare.tenant('team'), await crowded.tenant('team')]
  const [near, far] = [new Watchers(tenant), new Watchers(await crowded.tenant('other'))]
  const watch = async (who: Watchers, path: string, query: (index: number) => string = () => '') => {
    // Without this, each would first look through all that there is.
    const { resourceVersion } = (await must(crowded.request, 'GET', configMapsIn())).metadata
    await who.add(each, (index) => `${path}?watch=1&resourceVersion=${resourceVersion}&${query(index)}`)
  }
  const crowds: Record<string, () => Promise<void>> = {
    nothing: () => Promise.resolve(),
    [`${each} watchers in another workspace`]: () => watch(far, configMapsIn()),
    [`and ${each} of another namespace`]: () => watch(near, configMapsIn('kube-system')),
    [`and ${each} of another kind`]: () => watch(near, '/api/v1/namespaces/default/secrets'),
    [`and ${each} of other names`]: () => watch(near, configMapsIn(), (it) => `fieldSelector=metadata.name%3Da${it}`),
    [`and ${each} of other labels`]: () => watch(near, configMapsIn(), (it) => `labelSelector=app%3Da${it}`),
    [`and ${workspaces} workspaces`]: () => crowded.addWorkspaces(workspaces),
  }
  // The hubs take turns, so that their stores are alike and whatever else the machine does falls on both.
  const round = async () => [await cpuPerWrite(bare, alone, writes), await cpuPerWrite(crowded, tenant, writes)]
  try {
    await round()
    const rows: Row[] = []
    for (const [name, gather] of Object.entries(crowds)) {
      run.note(name)
      await gather()
      await crowded.settle()
      const rounds: number[][] = []
      while (rounds.length < run.repeats) rounds.push(await round())
      assert.equal(near.disturbed + far.disturbed, 0, 'every watch is open, and has had no event')
      const [without, beside] = [0, 1].map((side) => median(rounds.map((figures) => figures[side])))
      rows.push({
        Bystanders: name,
        'CPU per create without (µs)': without,
        'CPU per create with (µs)': beside,
        Ratio: beside / without,
        Goal: 'about 1',
      })
    }
    return rows
  } finally {
    near.close()
    far.close()
  }
}

const watchers: Benchmark = (run) => withHub(run, (bare) => withHub(run, (crowded) => measure(run, bare, crowded)))

export default watchers
