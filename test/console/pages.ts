import type { Test } from 'tap'
import { startBrowser } from '../support/browser.js'
import { eventually } from '../support/eventually.js'
import { aTarget, fakeSyncer } from '../support/fake-syncer.js'
import { startTestHub } from '../support/hub.js'
import { place } from '../support/placed.js'
import { account, grant, must, RBAC, TARGETS } from '../support/users.js'
import { deployment } from '../support/workloads.js'
import { playFleet } from './fleet.js'
import { linkCode } from './sign-in.js'
import { openTab, shows } from './tab.js'

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>'

export async function pageCases(t: Test, hub): Promise<void> {
  const browser = await startBrowser()
  t.teardown(() => browser.close())
  async function signedIn(t: Test, workspace: string, request = hub.request, url = hub.url) {
    const [tab, code] = [await openTab(t, browser, url), await linkCode(request, workspace)]
    await tab.go(`sign-in=${code}`)
    await tab.sees('Live')
    return { ...tab, code }
  }

  await t.test('signing in and out', async (t) => {
    const { page, code, go, sees, requests } = await signedIn(t, 'root')
    await sees('This workspace has no targets')
    t.equal(page.url(), `${hub.url}/ui/`)
    const history = await (await page.context().newCDPSession(page)).send('Page.getNavigationHistory')
    t.notMatch(history.entries.map(({ url }) => url).join(), code)
    t.notMatch(requests.join(), code)
    const { headers } = await hub.as()('GET', '/ui/')
    t.match(headers, {
      'content-security-policy': /^default-src 'none'; script-src 'self';/,
      'referrer-policy': 'no-referrer',
    })

    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
    const light = await background()
    await page.emulateMedia({ colorScheme: 'dark' })
    t.not(await background(), light)
    await page.getByLabel('Theme').selectOption('Light')
    await page.reload()
    await sees('cellplane-admin')
    t.equal(await background(), light)

    await go('/root:absent/targets')
    await sees('There is no such workspace')
    await page.route(/deliveries/, (route) =>
      route.fulfill({ json: { items: [], metadata: { remainingItemCount: 20_001 } } }),
    )
    await go('/root/workloads')
    await sees('Too many deliveries to show at once')
    await page.getByRole('button', { name: 'Sign out' }).click()
    await sees('You have signed out')
    await page.reload()
    await sees('Sign in from your terminal')
    await go(`sign-in=${code}`)
    await sees('This link no longer works')
  })

  await t.test('200 targets, by keyboard', async (t) => {
    const fleet = await hub.workspace('fleet')
    await playFleet(hub, fleet, 200)
    const { page, press, sees, go } = await signedIn(t, 'root')
    // Small pages, so that the list takes several.
    await page.route(/limit=500/, (route) => route.continue({ url: route.request().url().replace('=500', '=80') }))
    await go(`/${fleet.path}/targets`)
    const [stats, groups] = [page.getByRole('definition'), page.locator('.map h2')]
    await shows(t, stats, ['192 of 200', '3,200 CPU · 12.5 TiB', '1.20 ×50 1.24 ×50 1.31 ×50 1.34 ×50'])
    await shows(
      t,
      groups,
      [0, 1, 2, 3, 4].map((n) => `region region-${n}`),
    )
    t.equal(await page.locator('.card').count(), 200)
    await press('/', ...'edge-149', 'Tab', 'z')
    await shows(t, groups, ['zone zone-9'])
    await shows(t, page.locator('.card'), ['edge-149 Not ready v1.24.17+k3s1 16 CPU · 64 GiB'])
    await must(fleet.request, 'PATCH', `${TARGETS}/edge-149`, { spec: { cells: { zone: 'far' } } })
    await shows(t, groups, ['zone far'])
    await press('Tab', 'Tab', 'Enter')
    await sees('the cluster does not answer')

    await press('2')
    const [columns, chosen] = [
      page.getByRole('columnheader'),
      page.getByLabel('The chosen cell').locator('h2, p:not(.chips)'),
    ]
    await shows(t, columns, ['Resource', ...['1.20', '1.24', '1.31', '1.34'].map((release) => `${release} 50 targets`)])
    await shows(t, page.locator('tbody tr:nth-child(-n+2)'), [
      'cronjobs batch v1beta1 v1 v1 v1',
      'ingresses networking.k8s.io No version v1 v1 v1',
    ])
    await shows(t, chosen, ['cronjobs.batch v1beta1', 'batch/v1 is not served'])
    await press('/', 'Tab', 'Tab', 'ArrowDown')
    await shows(t, chosen, ['ingresses.networking.k8s.io No version', 'no Ingress is served'])
    await press('ArrowRight')
    await shows(t, chosen, ['ingresses.networking.k8s.io v1', 'The best version that the hub offers.'])
    await press('Shift+Tab', 'Space')
    await eventually('each target has a column', async () => (await columns.count()) === 201)
    await must(fleet.request, 'DELETE', `${TARGETS}/edge-0`)
    await eventually('a column has gone', async () => (await columns.count()) === 200)
  })

  await t.test("a workload's deliveries, with users' text as text and no Secret fetched", async (t) => {
    const workspace = await hub.workspace()
    const syncers = await Promise.all(
      ['eu', 'us'].map((region) => fakeSyncer(workspace, `in-${region}`, { cells: { region } })),
    )
    t.teardown(() => Promise.all(syncers.map(({ close }) => close())))
    await Promise.all(syncers.map(({ join }) => join()))
    const { page, sees, requests, faults } = await signedIn(t, workspace.path)
    await page.getByRole('link', { name: 'Workloads' }).click()
    await sees('Nothing is placed yet')

    const shop = await place(workspace, 'shop', { cellSelector: { region: 'eu' } })
    await shop.call('POST', '/apis/cellplane.dev/v1alpha1/namespaces/shop/overrides', {
      apiVersion: 'cellplane.dev/v1alpha1',
      kind: 'Override',
      metadata: { name: 'small' },
      spec: {
        resources: [{ apiVersion: 'apps/v1', kind: 'Deployment' }],
        rules: [{ patch: { spec: { replicas: 1 } } }],
      },
    })
    await shop.call('POST', '/api/v1/namespaces/shop/secrets', { metadata: { name: 'key' }, stringData: { a: 'b' } })
    await shop.call('POST', shop.deployments, deployment('nginx'))
    const order = await syncers[0].orderFor('Deployment', 'web')
    await syncers[0].report(order, { phase: 'Blocked', reason: 'FieldLoss', message: MARKUP, lostFields: ['spec.<b>'] })
    await shows(t, page.locator('.workloads tbody tr'), [
      'web Deployment Blocked 0 of 1 v1 1 lost field, 1 override',
      'shop Namespace Pending 0 of 1 v1',
      'key Secret Pending 0 of 1 v1',
    ])

    await page.getByRole('link', { name: 'web' }).click()
    const [{ reason, message }] = (await shop.assignment(({ rejected }) => rejected)).rejected
    const rejection = `${reason} ${message} in-us`
    const rows = page.locator('tbody tr')
    await shows(t, rows, [rejection, `in-eu Blocked v1 shop small[0] ${MARKUP} Would be lost: spec.<b>`])
    await syncers[0].apply('Deployment', 'web', { replicas: 1, status: { readyReplicas: 1 } })
    await shows(t, rows, [rejection, 'in-eu Synced v1 shop 1/1 small[0]'])
    await page.goBack()
    await page.getByRole('link', { name: 'key' }).click()
    await shows(t, rows, [rejection, 'in-eu Pending v1 shop'])

    const asked = new Set(requests.map((url) => (url.startsWith(hub.url) ? url.split('?')[0].split('/').at(-1) : url)))
    const files = ['', 'icon.svg', 'main.css', 'main.js', 'session']
    t.strictSame([...asked].filter((name) => !files.includes(name)).sort(), [
      'assignments',
      'deliveries',
      'placements',
      'synctargets',
      'workspaces',
    ])
    await t.rejects(page.evaluate(`document.body.innerHTML = ${JSON.stringify(MARKUP)}`), /TrustedHTML/)
    await eventually('the browser has reported that', () => faults.splice(0).length)
  })

  await t.test('a tenant sees its subtree, until its access ends', async (t) => {
    const acme = await hub.workspace('acme')
    const shop = await hub.workspace('shop', acme.path)
    const robot = await account(acme.request, 'robot')
    const binding = await grant(acme.request, robot.subject, 'view')
    await grant(shop.request, `system:cellplane:workspace:${acme.id}:system:serviceaccount:default:robot`, 'view')
    await place(shop, 'app', { locationWorkspace: 'root' })
    const { page, press, sees } = await signedIn(t, shop.path, hub.as(robot.token))
    const tree = page.getByRole('treeitem')
    await hub.workspace('closed', acme.path)
    await shows(t, tree, ['root:acme', 'closed restricted', 'shop'])
    await sees(/^Its Placements use the targets of root\./)

    await tree.last().focus()
    await press('ArrowUp', 'Enter')
    await sees('You may not see the targets here')
    await press('ArrowLeft', 'Enter')
    await sees('This workspace has no targets')
    await press('ArrowLeft')
    await shows(t, tree, ['root:acme'])
    await must(acme.request, 'DELETE', binding)
    await sees('You may not see the targets here')
    await must(acme.request, 'DELETE', robot.path)
    await press('3')
    await sees('Your session has ended')
  })

  await t.test('an unmet Placement says why, and a viewer of one namespace is led to it', async (t) => {
    const workspace = await hub.workspace()
    const syncer = await fakeSyncer(workspace, 'late')
    t.teardown(syncer.close)
    const app = await place(workspace, 'app', {})
    await app.call('POST', `${RBAC}/namespaces/app/rolebindings`, {
      metadata: { name: 'ann' },
      subjects: [{ kind: 'User', name: 'ann' }],
      roleRef: { kind: 'ClusterRole', name: 'view' },
    })
    const { page, press, sees } = await signedIn(t, workspace.path, hub.as('ann'))
    await grant(workspace.request, 'ann', [{ verbs: ['list', 'watch'], apiGroups: ['*'], resources: ['placements'] }])
    await sees('You may not see the targets here')
    await press('3')
    await sees('Try one namespace.')
    await sees(/^Placement p: ./)
    await press('/', 'Tab', ...'app', 'Enter')
    await sees('Nothing is placed in this namespace')
    await syncer.join()
    await app.call('POST', app.deployments, deployment('nginx'))
    await shows(t, page.locator('tbody tr'), ['web Deployment Pending 0 of 1 v1', 'app Namespace Pending 0 of 1 v1'])
    await shows(t, page.locator('.banner'), [])
  })

  await t.test('the page says when it is not live, and catches up', async (t) => {
    let own = await startTestHub()
    t.teardown(() => own.stop())
    const { dataDir, port } = own
    await must(own.request, 'POST', TARGETS, aTarget('before'))
    const { page, sees } = await signedIn(t, 'root', own.request, own.url)
    const names = page.locator('.card strong')
    await shows(t, names, ['before'])
    await page.context().setOffline(true)
    await own.stop()
    await sees('Not live')
    t.match(await page.getByRole('alert').innerText(), /^Not updated since .* The hub cannot be reached/)
    await shows(t, names, ['before'])

    own = await startTestHub({ dataDir, listen: { host: '127.0.0.1', port } })
    await must(own.request, 'DELETE', `${TARGETS}/before`)
    await must(own.request, 'POST', TARGETS, aTarget('meanwhile'))
    await page.context().setOffline(false)
    await sees('Live')
    await must(own.request, 'POST', TARGETS, aTarget('then'))
    await shows(t, names, ['meanwhile', 'then'])
  })
}
