import { examplePath } from '../../../src/runtime/package-files.js'
import { rowsOf } from '../../support/cli.js'
import { eventually } from '../../support/eventually.js'
import { fakeSyncer } from '../../support/fake-syncer.js'

const files = (...names) => names.map((name) => `-f ${examplePath(`${name}.yaml`)}`).join(' ')

export default {
  async 'plan foretells what status then shows of the app, its Placement and its Override'(
    t,
    { aWorkspace, applyExample, runSyncer },
  ) {
    const workspace = await aWorkspace()
    const { cellplane, folder, request } = workspace
    const targets = { old: ['1.20', '--cell zone=a --label tier=edge'], new: ['1.34', '--cell zone=b'] }
    for (const [name, [release, flags]] of Object.entries(targets)) {
      await cellplane(`target add ${name} --cell network=vpc-2 ${flags} --syncer-kubeconfig ${folder}/${name}`)
      await runSyncer(t, `${folder}/${name}`, release)
    }
    await eventually(
      'both to negotiate',
      async () => (await cellplane('target list')).match(/ Ready .* 15\/15/g)?.length === 2,
    )

    const app = files('shop', 'placements', 'override')
    const { objects } = await cellplane.json(`plan ${app}`)
    const on = (kind) => objects.find((it) => it.kind === kind).targets
    t.strictSame(
      on('CronJob').map(({ version }) => version),
      ['v1', 'v1beta1'],
    )
    t.hasStrict(on('Deployment'), [
      { target: 'new', outcome: 'Apply', replicas: 1, overrides: ['regional[0]'] },
      { target: 'old', outcome: 'Apply', replicas: 1, overrides: ['regional[0]', 'regional[1]'] },
    ])
    t.match(await cellplane.attempt(`plan ${app} ${files('sidecar')}`), {
      code: 1,
      stdout:
        /lost on old: spec\.template\.spec\.initContainers\[0\]\.restartPolicy\n.*unverified on.*: 1 Blocked, 0 refused/s,
      stderr: `error: ${examplePath('sidecar.yaml')}, document 1: Deployment shop/search would be Blocked on old\n`,
    })
    t.equal((await request('GET', '/api/v1/namespaces/shop')).code, 404, 'plan has changed nothing')

    for (const name of ['placements', 'shop', 'override']) await applyExample(workspace, `${name}.yaml`)
    const shown = await eventually('the Override to show', async () => {
      const text = await cellplane('status deploy/web -n shop --wait')
      return text.match(/\/\d +regional\[0\]/g)?.length === 2 && text
    })
    t.strictSame(
      rowsOf(shown)
        .slice(2, 5)
        .map((row) => row.toSpliced(5, 1)),
      [
        ['TARGET', 'PHASE', 'VERSION', 'NAMESPACE', 'SHARE', 'OVERRIDES', 'NOTE'],
        ['new', 'Synced', 'v1', 'shop', '1', 'regional[0]'],
        ['old', 'Synced', 'v1', 'shop', '1', 'regional[0],regional[1]'],
      ],
    )

    const drain = await cellplane.attempt('target drain old --timeout 1s')
    t.match(drain, {
      code: 1,
      stdout: /^Target old still holds 1 namespace/,
      stderr: /^waiting: namespace shop of root:.*is not drained after 1s/s,
    })
    t.match(await cellplane('status deploy/web -n shop'), /Placement shop: a move is waiting: /)
    t.match(await cellplane('target list'), /old +Ready, unschedulable, evicting/)
    const { spec } = await cellplane.json('target uncordon old')
    t.strictSame([spec.unschedulable, spec.evictAfter], [false, undefined])
  },

  async 'an export is bound, converted and delivered'(t, { aWorkspace, apply, applyExample }) {
    const [infra, team] = [await aWorkspace('infra'), await aWorkspace()]
    await applyExample(infra, 'export.yaml')
    await applyExample(team, 'binding.yaml')
    const database = {
      apiVersion: 'example.com/v1',
      kind: 'Database',
      metadata: { name: 'orders', namespace: 'default' },
    }
    await eventually('the API to be served', () => apply(team, { ...database, spec: { storageGiB: 2, backups: true } }))
    const { body } = await team.request('GET', '/apis/example.com/v1alpha1/namespaces/default/databases/orders')
    t.strictSame(body.spec, { storageMiB: 2048 })

    const syncer = await fakeSyncer(infra, 'edge', { supportedAPIExports: [{ export: 'databases' }] })
    t.teardown(syncer.close)
    await syncer.join()
    await team.cellplane('bind compute root:infra')
    const status = team.cellplane.start('status database/orders --wait')
    await status.waitForOutput(/waiting: 0 of 1 targets have answered\n/)
    await syncer.report(await syncer.orderFor('Database', 'orders'), { phase: 'Synced' })
    t.match(await status.exited, { code: 0, stdout: /^edge +Synced +v1 +default-\w{8} /m })
  },
}
