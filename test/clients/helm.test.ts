import { fileURLToPath } from 'node:url'
import { helmFor } from '../support/helm.js'
import { startTestHub } from '../support/hub.js'
import { skipWithout } from '../support/tools.js'
import t from '../support/tap.js'

const chart = fileURLToPath(new URL('chart', import.meta.url))
const hub = await startTestHub()
t.teardown(hub.stop)

for (const tool of ['helm-3', 'helm-4'] as const) {
  t.test(`${tool} takes a release through its whole life`, { skip: await skipWithout(tool) }, async (t) => {
    const { kubeconfig, request } = await hub.workspace()
    const helm = await helmFor(tool, kubeconfig, 'shop')
    const items = async (prefix: string, plural: string) =>
      (await request('GET', `${prefix}/namespaces/shop/${plural}`)).body.items
    const deployed = async () => ({
      containers: (await items('/apis/apps/v1', 'deployments'))
        .flatMap(({ spec }) => spec.template.spec.containers)
        .map(({ image, env }) => [image, env?.[0].value]),
      services: (await items('/api/v1', 'services')).map(({ metadata }) => metadata.uid),
      widgets: (await items('/apis/example.com/v1', 'widgets')).map(({ spec }) => spec.tag),
      banners: (await items('/api/v1', 'configmaps')).flatMap(({ data }) => data.text ?? []),
    })

    await helm('install', 'shop', chart, '--create-namespace')
    const installed = await deployed()
    const { services } = installed
    t.equal(services.length, 1)
    t.strictSame(installed, { containers: [['web:1', 'sale']], services, widgets: ['1'], banners: ['sale'] })

    await helm('upgrade', 'shop', chart, '--set-string', 'tag=2,banner=')
    t.strictSame(await deployed(), { containers: [['web:2', undefined]], services, widgets: ['2'], banners: [] })

    await helm('rollback', 'shop', '1')
    t.strictSame(await deployed(), installed)

    const history = JSON.parse(await helm('history', 'shop', '--output', 'json'))
    t.strictSame(
      history.map(({ revision, status }) => `${revision} ${status}`),
      ['1 superseded', '2 superseded', '3 deployed'],
    )

    await helm('uninstall', 'shop', '--wait')
    t.strictSame(await deployed(), { containers: [], services: [], widgets: [], banners: [] })
    t.strictSame(await items('/api/v1', 'secrets'), [], 'no record of the release remains')
  })
}
