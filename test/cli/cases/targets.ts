import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { syncerPaths } from '../../../apis/cellplane/syncer-protocol.js'
import { failure, rowsOf } from '../../support/cli.js'
import { eventually } from '../../support/eventually.js'
import { fakeSyncer } from '../../support/fake-syncer.js'
import { endpointOf } from '../../support/hub.js'
import { requesterFor } from '../../support/requester.js'

async function withSyncer(t, workspace, report = {}) {
  const syncer = await fakeSyncer(workspace, 'edge')
  t.teardown(syncer.close)
  await syncer.join(report)
  return syncer
}

const strays = ['a', 'b'].map((name) => ({ group: '', resource: 'configmaps', namespace: 'shop', name, uid: name }))

export default {
  async 'target add and cell change only what they are given'(t, { aUser }) {
    const { cellplane, kubeconfig } = aUser()
    await cellplane('ws create edges --enter')
    t.match(
      await cellplane('target add a --cell zone=z1 --label tier=edge'),
      /^Target a created in root:edges\.\n.*--syncer-kubeconfig.*bind compute/s,
    )
    const { metadata, spec } = await cellplane.json(
      'target add a --cell network=n1 --label gpu= --export ..:databases --export kubernetes',
    )
    t.strictSame(
      [metadata.labels, spec.cells, spec.supportedAPIExports],
      [
        { tier: 'edge', gpu: '' },
        { zone: 'z1', network: 'n1' },
        [{ export: 'kubernetes' }, { export: 'databases', path: 'root' }],
      ],
    )
    t.match(await cellplane('target add a --cell zone=z1 --export root:databases'), /^Target a unchanged/)

    const before = readFileSync(kubeconfig, 'utf8')
    t.match(
      (await cellplane.attempt(`target add b --syncer-kubeconfig ${kubeconfig}`)).stderr,
      /config exists and is not a syncer's kubeconfig/,
    )
    t.equal(readFileSync(kubeconfig, 'utf8'), before)

    t.strictSame(
      await cellplane.attempt('cell add zone=z2 a b'),
      failure('there is no target "b" in root:edges; `cellplane target list` shows them'),
    )
    await cellplane('target add b')
    t.equal(await cellplane('cell add zone=z1 a b'), 'a: zone stays z1\nb: zone <none> -> z1\n')
    t.equal(await cellplane('cell remove network a'), 'a: network n1 -> <none>\n')
    const listed = await eventually('the Cells to follow', async () => {
      const text = await cellplane('cell list')
      return text.includes('a,b') && !text.includes('network') && text
    })
    t.strictSame(rowsOf(listed), [
      ['TYPE', 'ID', 'READY', 'CPU', 'MEMORY', 'TARGETS'],
      ['zone', 'z1', '0/2', '-', '-', 'a,b'],
    ])

    await cellplane('target add a --import-api widgets.example.com')
    const again = await cellplane.json('target add a --import-api gadgets.example.com --import-api widgets.example.com')
    t.strictSame(
      again.spec.importedAPIs,
      ['widgets', 'gadgets'].map((resource) => ({ group: 'example.com', resource })),
    )
  },

  async 'a cell provider changes its own type of cell with no other right'(t, { aWorkspace, applyExample, signedIn }) {
    const infra = await aWorkspace()
    await infra.cellplane('target add a --cell zone=z1')
    await applyExample(infra, 'cell-provider.yaml')
    const provider = signedIn('network-operator', infra)
    t.equal(
      await provider('cell add network=n1 a --dry-run'),
      'a: network <none> -> n1 (dry run)\n\nYou may make this change, but not see which namespaces it would move.\n',
    )
    t.equal(await provider('cell add network=n1 a'), 'a: network <none> -> n1\n')
    t.strictSame((await infra.cellplane.json('target describe a')).spec.cells, { zone: 'z1', network: 'n1' })
    for (const args of ['cell remove zone a', 'target cordon a'])
      t.match(await provider.attempt(args), { code: 1, stderr: /forbidden/ }, args)
    t.equal(await provider('cell remove network a'), 'a: network n1 -> <none>\n')
  },

  async "a syncer's credential is rotated and revoked"(t, { aWorkspace }) {
    const { cellplane, folder } = await aWorkspace()
    const file = join(folder, 'syncer')
    async function credential(args) {
      await cellplane(`${args} --syncer-kubeconfig ${file}`)
      const { request, close } = requesterFor(endpointOf(file))
      t.teardown(close)
      return async () => (await request('GET', syncerPaths.orders)).code
    }
    const [first, second] = [await credential('target add a'), await credential('target add a')]
    t.strictSame([await first(), await second()], [200, 200])
    t.match((await cellplane.attempt('target rotate a')).stderr, /^error: say where the new credential goes/)
    const third = await credential('target rotate a')
    t.strictSame([await first(), await second(), await third(), statSync(file).mode & 0o777], [401, 401, 200, 0o600])
    t.match(await cellplane('target revoke a'), /^All credentials of a have ended/)
    t.equal(await third(), 401)
  },

  async 'a manifest is refused before anything is changed'(t, { aWorkspace, hub }) {
    const { cellplane, folder, kubeconfig } = await aWorkspace()
    const refusals = {
      [`--manifest ${folder}/m --image i`]: `a syncer in a Pod cannot reach the hub at ${hub.url}, which is a loopback address; restart`,
      '--hub-address https://b.example.com': '--hub-address needs --manifest or --syncer-kubeconfig',
      [`--manifest ${folder}/m --image i --hub-address https://localhost:1`]:
        'cannot reach --hub-address https://localhost:1',
      [`--manifest ${folder}/m`]: '--manifest FILE and --image IMAGE go together',
      [`--manifest ${kubeconfig} --image i`]: "exists and is not a syncer's manifest",
      [`--manifest ${folder}/m --image i --syncer-kubeconfig ${folder}/./m`]: 'name the same file',
    }
    for (const [flags, stderr] of Object.entries(refusals))
      t.match(await cellplane.attempt(`target add a ${flags}`), { code: 1, stderr })
    t.strictSame((await cellplane.json('target list')).items, [])
  },

  async 'describe shows what needs attention, and resume asks before a takeover'(t, { aWorkspace }) {
    const workspace = await aWorkspace()
    const { cellplane } = workspace
    const changes = [
      {
        group: 'apps',
        resource: 'deployments',
        namespace: 'shop',
        name: 'web',
        action: 'Update',
        fields: ['spec.replicas'],
      },
    ]
    const syncer = await withSyncer(t, workspace, {
      missingRights: ['list widgets.example.com'],
      strays: { named: strays, count: 3 },
      takeover: { id: 'digest', reason: 'OlderHub', changes, changeCount: 1 },
    })
    const described = await cellplane('target describe edge')
    t.match(described, /^Status: +Ready, paused$/m)
    t.match(described, /Rights that its syncer lacks on the cluster:\n.*list widgets\.example\.com/)
    t.match(described, /target prune edge` deletes:\n.*\n +configmaps +shop +a\n.*\n +and 1 more\n/)
    t.match(described, /Paused:\n +Its syncer has paused by itself: this hub is older/)
    t.match((await cellplane.attempt('target prune edge --yes')).stderr, /^error: edge is paused/)
    t.match((await cellplane.attempt('target remove edge --delete-workloads')).stderr, /^error: edge is paused/)

    const listing = /Update +deployments\.apps +shop +web +spec\.replicas\n/
    t.match(await cellplane.attempt('target resume edge'), {
      code: 1,
      stdout: listing,
      stderr: /no terminal to ask on; --yes/,
    })
    for (const typed of ['\n', 'nope\n', '']) {
      t.match(await cellplane.attempt('target resume edge', { typed }), {
        code: 1,
        stderr: /on edge\? \[y\/N\] error: nothing was changed\n$/,
      })
    }
    t.strictSame(await cellplane.json('target resume edge --dry-run --yes'), { target: 'edge', changes })
    t.equal((await syncer.target()).spec.takeOver, undefined)

    const resuming = cellplane.attempt('target resume edge', { typed: 'Y\n' })
    await eventually('consent to reach the syncer', async () => (await syncer.target()).spec.takeOver === 'digest')
    await syncer.request('POST', syncerPaths.reports, { takeover: null })
    t.match(await resuming, { code: 0, stdout: 'Target edge is resumed.\n', stderr: listing })
    t.equal(await cellplane('target resume edge'), 'Target edge is not paused.\n')
  },

  async 'a prune that runs out of time leaves no standing order'(t, { aWorkspace }) {
    const workspace = await aWorkspace()
    const syncer = await withSyncer(t, workspace, { strays: { named: strays, count: 2 } })
    t.match(await workspace.cellplane.attempt('target prune edge --yes --timeout 0'), {
      code: 1,
      stdout: 'Deleted 0 stray copies',
      stderr: /^error: 2 stray copies left after 0s/,
    })
    t.equal((await syncer.target()).spec.prune, undefined)
  },

  async 'remove needs a choice, waits for a syncer that is there, and says what may remain'(t, { aWorkspace }) {
    const workspace = await aWorkspace()
    const { cellplane, path } = workspace
    const syncer = await withSyncer(t, workspace)
    await cellplane('bind compute')
    await workspace.request('POST', '/api/v1/namespaces/default/configmaps', { metadata: { name: 'a' } })
    await syncer.orderFor('ConfigMap', 'a')
    t.strictSame(
      await cellplane.attempt('target remove edge'),
      failure('say what becomes of its workloads, with --keep-workloads or --delete-workloads'),
    )
    t.match(
      (await cellplane.attempt('target remove edge --keep-workloads --delete-workloads')).stderr,
      /cannot be used with/,
    )
    t.match(await cellplane.attempt('target remove edge --delete-workloads --timeout 0'), {
      code: 1,
      stderr: /^error: edge is not removed after 0s: .*--force/,
    })
    t.match(await cellplane('target list'), /edge +Ready, being removed/)
    t.match(
      await cellplane('target remove edge --delete-workloads --timeout 0 --force'),
      /copies may remain on the cluster/,
    )

    await cellplane('target add away')
    t.match(await cellplane('target remove away --keep-workloads'), /^Target away removed from .*\nIts copies remain/)
    t.strictSame(
      await cellplane.attempt('target cordon away'),
      failure(`there is no target "away" in ${path}; \`cellplane target list\` shows them`),
    )
  },
}
