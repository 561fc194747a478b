import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { guardsOf } from '../../src/cli/hub-flags.js'
import { kubeconfigText } from '../../src/runtime/kubeconfig.js'
import { cellplaneFor, failure, startCommand } from '../support/cli.js'
import { endpointOf } from '../support/hub.js'
import { freePort, scratchDir } from '../support/process.js'
import { requesterFor } from '../support/requester.js'
import { objectsIn } from '../support/synced-pair.js'
import t from '../support/tap.js'

const { attempt } = cellplaneFor(undefined)

t.test('serve runs until it is told to stop, and its troubles are one line each', async (t) => {
  const dataDir = join(scratchDir(), 'data')
  const kubeconfig = join(dataDir, 'admin.kubeconfig')
  const port = await freePort()
  const cellplane = cellplaneFor(kubeconfig)
  const hub = startCommand(`serve --data-dir ${dataDir} --listen 127.0.0.1:${port}`)
  t.teardown(hub.stop)
  await hub.waitForOutput(/target add/)
  t.match(hub.stdout(), `The hub is serving at https://127.0.0.1:${port}\n`)
  t.match(hub.stdout(), `export KUBECONFIG=${kubeconfig}\n`)
  t.equal(statSync(kubeconfig).mode & 0o777, 0o600)
  t.match(await cellplane('target add production'), /^Target production created in root/)

  const unborn = join(scratchDir(), 'data')
  t.strictSame(
    await attempt(`serve --data-dir ${unborn} --listen 127.0.0.1:${port}`),
    failure(`cannot listen on port ${port} of 127.0.0.1: the port is taken; choose another with --listen`),
  )
  t.notOk(existsSync(unborn))
  t.strictSame(
    await attempt(`serve --data-dir ${dataDir} --listen 127.0.0.1:0`),
    failure(`the store in ${dataDir}/store is in use by another hub; --data-dir chooses another folder`),
  )
  t.match(
    (await attempt(`serve --data-dir ${kubeconfig} --listen 127.0.0.1:0`)).stderr,
    /^error: cannot use the folder .* --data-dir\n$/,
  )

  t.match(await hub.stop(), { code: 0, stderr: /^$/ })
  t.strictSame(
    await cellplane.attempt('target list'),
    failure(
      `cannot talk to https://127.0.0.1:${port}: connect ECONNREFUSED 127.0.0.1:${port}; check that the hub is running (\`cellplane serve\` starts one)`,
    ),
  )

  t.match(await attempt(`demo --data-dir ${dataDir} --listen 127.0.0.1:${port}`), {
    code: 1,
    stderr: 'error: the data folder holds a hub with targets of its own; give the demo another with --data-dir\n',
  })

  const other = startCommand(`serve --data-dir ${scratchDir()} --listen 127.0.0.1:${port}`)
  t.teardown(other.stop)
  await other.waitForOutput(/target add/)
  t.match(
    (await cellplane.attempt('target list')).stderr,
    /^error: .*certificate.*; check that the kubeconfig is this hub's.*\n$/,
  )
})

t.test("serve's flags reach the hub, and a hub that Pods can reach gives a manifest", async (t) => {
  const folder = scratchDir()
  const [port, at] = [await freePort(), (name) => join(folder, name)]
  writeFileSync(at('tokens'), 'an-operators-token,operator,1,system:masters\n')
  writeFileSync(at('keys'), `${randomBytes(32).toString('base64')}\n`)
  const serve = `serve --data-dir ${folder} --listen 127.0.0.1:${port} --external-url https://hub.example.com`
  const hub = startCommand(
    `${serve} --token-auth-file ${at('tokens')} --encryption-key-file ${at('keys')} --audit-log-path ${at('audit')} --max-requests-inflight 16 --event-ttl 1s`,
  )
  t.teardown(hub.stop)
  await hub.waitForOutput(/target add/)
  const user = { token: 'an-operators-token' }
  const certificateAuthority = endpointOf(at('admin.kubeconfig')).ca
  writeFileSync(
    at('operator'),
    kubeconfigText({ name: 'hub', server: `https://127.0.0.1:${port}`, certificateAuthority, user }),
  )
  const cellplane = cellplaneFor(at('operator'))

  const { request, close } = requesterFor({ url: `https://127.0.0.1:${port}`, ca: certificateAuthority, ...user })
  const events = objectsIn(request, 'default')
  await events.create('events', { metadata: { name: 'brief' }, involvedObject: { namespace: 'default' } })
  await events.untilGone('events/brief')
  await close()

  async function manifest(args) {
    t.match(
      await cellplane(`${args} --manifest ${at('syncer.yaml')} --image cellplane:1`),
      `apply -f ${at('syncer.yaml')}\n`,
    )
    const objects = parseAllDocuments(readFileSync(at('syncer.yaml'), 'utf8')).map((document) => document.toJS())
    return Object.fromEntries(objects.map((object) => [object.kind, object]))
  }
  const first = await manifest(
    'target add edge --import-api widgets.example.com --hub-address https://b.example.com --hub-address https://c.example.com:6443/',
  )
  t.match(
    first.Deployment.spec.template.spec.containers[0].args.join(' '),
    / --hub-address https:..b.example.com --hub-address https:..c.example.com:6443$/,
  )
  t.equal(statSync(at('syncer.yaml')).mode & 0o777, 0o600)
  t.equal(first.Deployment.spec.template.spec.containers[0].image, 'cellplane:1')
  t.match(atob(first.Secret.data.kubeconfig), 'server: "https://hub.example.com/services/syncer/')
  const resources = first.ClusterRole.rules.flatMap((rule) => rule.resources)
  t.strictSame(
    ['deployments', 'widgets'].filter((name) => !resources.includes(name)),
    [],
  )
  t.not((await manifest('target rotate edge')).Secret.data.kubeconfig, first.Secret.data.kubeconfig)

  t.equal((await hub.stop()).code, 0)
  t.match(readFileSync(at('audit'), 'utf8'), '"username":"operator"')
  const withoutKey = startCommand(serve)
  t.teardown(withoutKey.stop)
  t.match(await withoutKey.exited, { code: 1, stderr: /^error: .*encrypt.*\n$/ })
})

t.test('the flags for OIDC and the audit log become options', async (t) => {
  const oidc = {
    oidcIssuerUrl: 'https://id.test',
    oidcClientId: 'hub',
    oidcGroupsClaim: 'teams',
    oidcRequiredClaim: [['hd', 'a']],
  }
  t.hasStrict(guardsOf({ ...oidc, auditLogPath: 'log', auditLogMaxsize: 2, auditLogMaxbackup: 0 }), {
    authentication: {
      oidc: { issuerUrl: 'https://id.test', clientId: 'hub', groupsClaim: 'teams', requiredClaims: { hd: 'a' } },
    },
    auditLog: { path: 'log', maxBytes: 2_097_152, backups: 0 },
  })
})

t.test('--version prints the version of the package, and the manual names every command and flag', async (t) => {
  const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')
  t.strictSame(await attempt('--version'), {
    code: 0,
    stdout: `${JSON.parse(read('package.json')).version}\n`,
    stderr: '',
  })

  async function wordsOf(command) {
    const { stdout } = await attempt([...command, '--help'])
    const names = /^Commands:\n(.*?)(\n\n|$(?!\n))/ms.exec(stdout)?.[1].match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? []
    const below = await Promise.all(names.map((name) => wordsOf([...command, name])))
    return [command.join(' '), ...stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm), ...below.flat()]
  }
  const words = await wordsOf([])
  t.ok(words.includes('target remove') && words.includes('--keep-workloads'))
  t.strictSame(
    words.filter((word) => !read('docs/cli.md').includes(word)),
    [],
  )
})

t.test('a mistake on the command line is one line that says what was expected', async (t) => {
  const folder = scratchDir()
  writeFileSync(join(folder, 'broken'), 'users:\n- token: "secret\n')
  const mistakes = {
    'ws list': /no-kubeconfig: there is no such file; set KUBECONFIG or --kubeconfig/,
    [`--kubeconfig ${folder}/broken ws list`]: /broken: yaml: line \d: (?!.*secret)/,
    'serve --listen 6443': /'6443' is invalid. Expected HOST:PORT/,
    'demo --kubeconfig x': /demo takes no --kubeconfig/,
    'target add a --cell zone=a --cell zone=b': /"zone" is given twice/,
    'targt list': /unknown command 'targt' \(Did you mean target\?\)/,
    'status web\x1b[2J': /'web\\u001b\[2J' is invalid .* Expected KIND\/NAME/,
    'serve --oidc-groups-claim groups': /need both --oidc-issuer-url and --oidc-client-id/,
    'demo --audit-log-maxsize 5': /need --audit-log-path/,
    'serve --max-requests-inflight 0': /Expected a whole number from 1 up/,
    [`serve --data-dir ${folder}/a --listen 127.0.0.1:0 --token-auth-file ${folder}/absent`]: /absent/,
    [`serve --data-dir ${folder}/b --listen 127.0.0.1:0 --encryption-key-file ${folder}/broken`]: /broken(?!.*secret)/,
    'target add a --import-api certificates': /Expected the name of a CustomResourceDefinition/,
    'ws kubeconfig . --user Ada@example.com --role view': /Expected up to 63 lower-case letters/,
    'ws kubeconfig . --user ada --role owner': /Allowed choices are admin, edit, view/,
    'ws kubeconfig . --user ada --role view --expires 1m': /at least 10m/,
    plan: /required option '-f, --filename <FILE>'/,
    'ws list -o wide': /Allowed choices are json, yaml/,
  }
  for (const [args, message] of Object.entries(mistakes)) {
    const { code, stdout, stderr } = await attempt(args)
    t.strictSame([code, stdout], [1, ''])
    t.match(stderr, /^error: .*\n$/)
    t.match(stderr, message)
  }
})
