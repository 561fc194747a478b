/** A hub in a process of its own, which runs out of disk, is stopped, and meets a second hub. */
import { join } from 'node:path'
import type { Test } from 'tap'
import { filesOf } from '../storage/damage.js'
import { cellplaneFor, failure } from '../support/cli.js'
import { eventually } from '../support/eventually.js'
import { endpointOf, startTestHub } from '../support/hub.js'
import { nodeArguments } from '../support/node-program.js'
import { scratchDir, startProcess } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import { newPath } from './source.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'
const nameOf = ({ metadata }) => metadata.name
const eventsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

export async function trouble(t: Test) {
  const dataDir = scratchDir()
  const kubeconfig = join(dataDir, 'admin.kubeconfig')
  const serve = `serve --data-dir ${dataDir} --listen 127.0.0.1:0`
  const acknowledged: string[] = []

  /** No file of this hub grows beyond a mebibyte, or two, as shells count differently. */
  async function startLimited(t: Test) {
    const program = [process.execPath, ...nodeArguments('src/cli/main'), ...serve.split(' ')]
    const child = startProcess('sh', ['-c', 'ulimit -f 2048 && exec "$@"', 'sh', ...program])
    t.teardown(() => child.kill())
    await child.waitForOutput(/target add/, { timeoutMs: 180_000 })
    const client = requesterFor(endpointOf(kubeconfig))
    t.teardown(client.close)
    async function create(name: string, size = 1) {
      const answer = await client.request('POST', CONFIG_MAPS, { metadata: { name }, data: { a: 'x'.repeat(size) } })
      if (answer.code === 201) acknowledged.push(name)
      return answer
    }
    return { ...client, child, create }
  }

  await t.test('on a full disk writes fail cleanly, reads and backups go on, and /readyz says why', async (t) => {
    const { request, create, child } = await startLimited(t)
    let refused
    for (let i = 0; !refused || refused.code === 201; i++) refused = await create(`large-${i}`, 300_000)
    const message = "the store's disk takes no more writes (File too large); make room on it, and restart the hub"
    t.match(refused, { code: 503, body: { kind: 'Status', message } })
    t.match(await create('small'), { code: 503, body: { message } })
    t.match(await request('GET', '/readyz'), { code: 503, body: { message } })
    t.match(await request('GET', '/livez'), { code: 200 })
    t.strictSame((await request('GET', CONFIG_MAPS)).body.items.map(nameOf), acknowledged)
    t.equal((await cellplaneFor(kubeconfig).attempt(`backup ${newPath('full.backup')}`)).code, 0)

    const before = await filesOf(join(dataDir, 'store'))
    t.strictSame(
      await cellplaneFor(undefined).attempt(serve),
      failure(`the store in ${dataDir}/store is in use by another hub; --data-dir chooses another folder`),
    )
    t.strictSame(await filesOf(join(dataDir, 'store')), before, 'a second hub changes nothing')
    t.match(await child.stop(), { code: 0 })
  })

  let resumeAt
  const watched: string[] = []
  await t.test('SIGTERM finishes writes, and ends watches with a bookmark', async (t) => {
    const { request, open, create, child } = await startLimited(t)
    t.equal((await request('GET', '/readyz')).code, 200)
    const watch = await open('GET', `${CONFIG_MAPS}?watch=true&allowWatchBookmarks=true`)
    const text = watch.body.text()
    const writers = [0, 1, 2, 3].map(async (lane) => {
      for (let i = 0; ; i++) {
        const answer = await create(`busy-${lane}-${i}`).catch(() => undefined)
        if (answer?.code !== 201) return answer?.code
      }
    })
    await eventually('writes to be under way', () => acknowledged.length > 20)
    t.match(await child.stop('SIGTERM'), { code: 0, stderr: /^$/ })
    t.strictSame((await Promise.all(writers)).filter(Boolean), [], 'no write ends in an error of the server')
    const events = eventsOf(await text)
    t.equal(events.at(-1).type, 'BOOKMARK')
    resumeAt = events.pop().object.metadata.resourceVersion
    watched.push(...events.map(({ object }) => nameOf(object)))
  })

  await t.test('afterwards exactly what was acknowledged is there, and the watch resumes', async (t) => {
    const hub = await startTestHub({ dataDir })
    t.teardown(hub.stop)
    acknowledged.sort()
    t.strictSame((await hub.request('GET', CONFIG_MAPS)).body.items.map(nameOf), acknowledged)
    const { body } = await hub.open('GET', `${CONFIG_MAPS}?watch=true&resourceVersion=${resumeAt}&timeoutSeconds=1`)
    t.strictSame([...watched, ...eventsOf(await body.text()).map(({ object }) => nameOf(object))].sort(), acknowledged)
  })
}
