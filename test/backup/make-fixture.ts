// A program: writes a small store, a backup of it and the objects that both must serve into a new folder of fixtures/.
import { randomBytes } from 'node:crypto'
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { parseAllDocuments } from 'yaml'
import { cellplaneFor } from '../support/cli.js'
import { crdOf, object, text, versionOf, widgetOf } from '../support/crds.js'
import { eventually } from '../support/eventually.js'
import { fakeSyncer } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { aPlacement } from '../support/synced-pair.js'
import { account, grant, must } from '../support/users.js'

const [name] = process.argv.slice(2)
if (!name) throw new Error('name the new fixture, as in: npx tsx test/backup/make-fixture.ts format-2')
const folder = fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))
mkdirSync(folder)
const encryptionKeyFile = join(folder, 'test-only-key')
writeFileSync(encryptionKeyFile, `# For tests only.\n${randomBytes(32).toString('base64')}\n`)

const first = await startTestHub({ encryptionKeyFile })
const team = await first.workspace('team')
const paths = ['/clusters/root/apis/tenancy.kcp.io/v1alpha1/workspaces/team']
const remember = (path: string) => paths.push(`/clusters/${team.path}${path}`)

async function create(manifest, plural = `${manifest.kind.toLowerCase().replace(/s$/, 'se')}s`) {
  const { apiVersion, metadata } = manifest
  const within = metadata.namespace ? `/namespaces/${metadata.namespace}` : ''
  const collection = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${within}/${plural}`
  await eventually(`${manifest.kind} is created`, () => must(team.request, 'POST', collection, manifest))
  remember(`${collection}/${metadata.name}`)
}

const syncer = await fakeSyncer(team, 'edge')
await syncer.join()
await create(aPlacement('all', { namespaceSelector: { matchLabels: { app: 'shop' } } }))
const shop = parseAllDocuments(readFileSync(new URL('../../examples/shop.yaml', import.meta.url), 'utf8'))
for (const document of shop) await create(document.toJS())
await create(crdOf('example.com', [versionOf(object({ size: text }))]))
await create(widgetOf('example.com', { size: 'large' }, { metadata: { name: 'a', namespace: 'default' } }))
const robot = await account(team.request, 'robot')
remember(robot.path)
remember(await grant(team.request, robot.subject, 'view'))
const order = await syncer.orderFor('Secret', 'web')
remember(`/apis/cellplane.dev/v1alpha1/namespaces/shop/deliveries/${order.metadata.name}`)
await syncer.close()
await first.stop()

// Opening moves the journal into a table, and what follows stays in a journal, so that the store has both.
const hub = await startTestHub({ encryptionKeyFile, dataDir: first.dataDir })
await must(hub.request, 'POST', '/api/v1/namespaces/default/configmaps', {
  metadata: { name: 'last' },
  data: { a: '1' },
})
paths.push('/api/v1/namespaces/default/configmaps/last')
const objects = Object.fromEntries(
  await Promise.all(paths.map(async (path) => [path, await must(hub.request, 'GET', path)])),
)
await cellplaneFor(hub.kubeconfig)(['backup', join(folder, 'hub.backup')])
await hub.stop()

cpSync(join(hub.dataDir, 'store'), join(folder, 'store'), {
  recursive: true,
  filter: (path) => !/\/(LOG|LOCK)[^/]*$/.test(path),
})
writeFileSync(join(folder, 'expected.json.gz'), gzipSync(JSON.stringify({ ca: hub.endpoint.ca, objects })))
