import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { cellplaneFor, failure, rowsOf } from '../../support/cli.js'
import { eventually } from '../../support/eventually.js'

export default {
  async 'workspaces are created, entered, shown and left'(t, { hub, aUser }) {
    const { cellplane, folder } = aUser()
    t.equal(
      await cellplane('ws create team --enter'),
      'Workspace root:team created.\nThe current workspace is root:team.\n',
    )
    t.equal((await cellplane.json('ws create web')).status.phase, 'Ready')
    t.strictSame(
      await cellplane.attempt('ws create web'),
      failure('workspaces.tenancy.kcp.io "web" already exists; `cellplane ws use root:team:web` enters it'),
    )
    t.strictSame(rowsOf(await cellplane('ws list'))[1].slice(0, 3), [
      'web',
      'Ready',
      `${hub.url}/clusters/root:team:web`,
    ])
    t.match(await cellplane('--context root ws tree'), /^root\n(.*\n)*[├└]── team\n[│ ] {3}└── web\n/)

    const printed = join(folder, 'printed')
    writeFileSync(printed, await cellplane('ws kubeconfig web'))
    t.equal(await cellplane(`ws tree --kubeconfig ${printed}`), 'root:team:web\n')
    t.match((await cellplane.attempt('ws use nope')).stderr, /^error: the workspace root:team:nope does not exist;/)
    t.strictSame(parse(await cellplane('ws current -o yaml')), {
      path: 'root:team',
      server: `${hub.url}/clusters/root:team`,
    })

    const team = '/apis/tenancy.kcp.io/v1alpha1/workspaces/team'
    await hub.request('DELETE', team)
    await eventually('the workspace to go', async () => (await hub.request('GET', team)).code === 404)
    t.match((await cellplane.attempt('target list')).stderr, /^error: the workspace root:team does not exist;/)
    t.equal(await cellplane('ws use ..'), 'The current workspace is root.\n')
  },

  async 'a cluster is not taken for a hub'(t, { clusters }) {
    const cluster = clusters['1.20']
    t.strictSame(
      await cellplaneFor(cluster.kubeconfigPath).attempt('target add a'),
      failure(`${cluster.url} is not a cellplane hub; choose the hub with KUBECONFIG, --kubeconfig or --context`),
    )
  },

  async 'a credential plugin is run'(t, { aUser }) {
    const { cellplane, kubeconfig } = aUser()
    const config = parse(readFileSync(kubeconfig, 'utf8'))
    const [clientCertificateData, clientKeyData] = Object.values(config.users[0].user).map(atob)
    const apiVersion = 'client.authentication.k8s.io/v1'
    const credential = { apiVersion, kind: 'ExecCredential', status: { clientCertificateData, clientKeyData } }
    config.users[0].user = { exec: { apiVersion, command: 'printf', args: ['%s', JSON.stringify(credential)] } }
    writeFileSync(kubeconfig, JSON.stringify(config))
    t.strictSame((await cellplane.json('cell list')).items, [])
  },

  async 'a teammate gets one workspace in one step, and loses it in another'(t, { aWorkspace, saved }) {
    const { cellplane, path } = await aWorkspace()
    await cellplane('ws create inner')
    async function member(user, role) {
      const { stdout, stderr } = await cellplane.attempt(`ws kubeconfig . --user ${user} --role ${role} --expires 2h`)
      t.match(stderr, `${user} has the role ${role} in ${path}, and this kubeconfig is good until 20`)
      t.strictSame(Object.keys(parse(stdout).users[0].user), ['token'], "none of the giver's credentials")
      return cellplaneFor(saved(stdout))
    }
    const ada = await member('ada', 'view')
    t.equal(await ada('ws current'), `${path}\n`)
    t.equal(await ada(`ws use ${path}`), `The current workspace is ${path}.\n`)
    t.equal(await ada('ws tree'), `${path}\n└── inner (you may not list its workspaces)\n`)
    for (const other of ['root', 'root:absent']) {
      t.strictSame(
        await ada.attempt(`ws use ${other}`),
        failure(`cannot enter the workspace ${other}: it does not exist, or you have no rights in it`),
      )
    }
    t.match(await ada.attempt('target add a'), { code: 1, stderr: /is forbidden/ })

    await member('ada', 'admin')
    t.match(await ada('target add a'), /^Target a created/, 'the first kubeconfig has the new role')
    await member('ada', 'edit')
    t.match(
      (await ada.attempt('ws kubeconfig . --user bob --role admin')).stderr,
      /^error: only the workspace's admins give/,
    )

    t.equal(await cellplane('ws revoke . --user ada'), `Every kubeconfig that ada was given for ${path} has ended.\n`)
    t.match((await ada.attempt('ws list')).stderr, /may have expired or been revoked/)
    t.match((await cellplane.attempt('ws revoke . --user ada')).stderr, /^error: ada was given no kubeconfig for /)
    await member('ada', 'view')
    t.equal((await ada.attempt('ws list')).code, 1, 'a name that is used again revives no token')
    t.strictSame(
      await cellplane.attempt('ws kubeconfig . --role view'),
      failure('access for another needs both --user NAME and --role admin|edit|view'),
    )
  },

  async 'bind compute makes one Placement for each choice of workspace and selectors'(t, { aUser }) {
    const { cellplane } = aUser()
    await cellplane('ws create tenant --enter')
    const first = await cellplane.json(
      'bind compute .. --targets 2 --namespace-selector app=web --location-selector !gpu',
    )
    t.has(first.spec, {
      locationWorkspace: 'root',
      numberOfTargets: 2,
      namespaceSelector: { matchExpressions: [{ key: 'app', operator: 'In', values: ['web'] }] },
      locationSelectors: [{ matchExpressions: [{ key: 'gpu', operator: 'DoesNotExist' }] }],
    })
    t.match(
      await cellplane('bind compute root --namespace-selector app=web --location-selector !gpu'),
      `Placement ${first.metadata.name} unchanged`,
    )
    t.match(await cellplane('bind compute root --namespace-selector app=api'), /^Placement compute-\w+ created/)
  },

  async 'bind compute needs a right where the targets are, and no more'(
    t,
    { aWorkspace, signedIn, applyExample, grantAdmin },
  ) {
    const [infra, team] = [await aWorkspace(), await aWorkspace()]
    await grantAdmin(team, 'tenant')
    const tenant = signedIn('tenant', team)
    for (const path of [infra.path, 'root:absent']) {
      const { code, stderr } = await tenant.attempt(`bind compute ${path}`)
      t.equal(code, 1)
      t.match(stderr, new RegExp(`^error: cannot use the targets of ${path}: .*bind.*examples/bind-rights.yaml\n$`))
    }
    await applyExample(infra, 'bind-rights.yaml')
    t.match(await tenant(`bind compute ${infra.path}`), `goes to 1 of the targets in ${infra.path}.`)

    t.equal(await tenant(`ws use ${infra.path}`), `The current workspace is ${infra.path}.\n`)
    t.equal(await tenant('ws tree'), `${infra.path} (you may not list its workspaces)\n`)
    t.match((await tenant.attempt('ws list')).stderr, `error: you may not list the workspaces in ${infra.path};`)
  },
}
