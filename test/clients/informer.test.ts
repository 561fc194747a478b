import { CoreV1Api, KubeConfig, makeInformer } from '@kubernetes/client-node'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { freePort } from '../support/process.js'
import t from '../support/tap.js'

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps'

t.test('an informer of @kubernetes/client-node resumes after a restart of the hub', async (t) => {
  const listen = { host: '127.0.0.1', port: await freePort() }
  let hub = await startTestHub({ listen })
  const labels = { watched: 'yes' }
  const create = (name: string) => hub.request('POST', CONFIG_MAPS, { metadata: { name, labels }, data: { n: '1' } })
  await create('listed')

  const config = new KubeConfig()
  config.loadFromFile(hub.kubeconfig)
  const labelSelector = 'watched=yes'
  let lists = 0
  const list = () => {
    lists++
    return config.makeApiClient(CoreV1Api).listNamespacedConfigMap({ namespace: 'default', labelSelector })
  }
  const informer = makeInformer(config, CONFIG_MAPS, list, labelSelector)
  t.teardown(async () => {
    await informer.stop()
    await hub.stop()
  })
  const events: string[] = []
  for (const verb of ['add', 'update', 'delete'] as const) {
    informer.on(verb, ({ metadata, data }) => events.push(`${verb} ${metadata.name} ${data.n}`))
  }
  let isCutOff = false
  informer.on('error', () => (isCutOff = true))

  await informer.start()
  await create('watched')
  await eventually('the watch works', () => events.length === 2)

  await hub.stop()
  await eventually('the informer gives up on the stopped hub', () => isCutOff)
  hub = await startTestHub({ listen, dataDir: hub.dataDir })
  await create('brief')
  await hub.request('PATCH', `${CONFIG_MAPS}/listed`, { data: { n: '2' } })
  await hub.request('DELETE', `${CONFIG_MAPS}/brief`)

  // This client leaves it to its user to start again after a failed connection.
  await informer.start()
  await create('last')
  await eventually('the informer has caught up', () => events.includes('add last 1'))
  t.strictSame(events, [
    'add listed 1',
    'add watched 1',
    'add brief 1',
    'update listed 2',
    'delete brief 1',
    'add last 1',
  ])
  t.equal(lists, 1, 'it never had to list again')
})
