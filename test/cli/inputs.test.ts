import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { parse } from 'yaml'
import { duration, externalUrl, targetCount } from '../../src/cli/flags.js'
import { address } from '../../src/runtime/command-line/address.js'
import { shellWord, table } from '../../src/cli/output.js'
import { switchContext } from '../../src/cli/switch-context.js'
import { resolvePath, splitServer } from '../../src/cli/workspace-path.js'
import { readKubeconfig } from '../../src/runtime/kubeconfig-files.js'
import { quickConnection } from '../../src/runtime/quick-connection.js'
import { scratchDir } from '../support/process.js'
import t from '../support/tap.js'

const { KUBECONFIG } = process.env
t.teardown(() => (KUBECONFIG === undefined ? delete process.env.KUBECONFIG : (process.env.KUBECONFIG = KUBECONFIG)))

function saved(text, name = 'config', folder = scratchDir()) {
  writeFileSync(join(folder, name), text)
  return join(folder, name)
}

const HAND_WRITTEN = `# Mine, and edited by hand.
apiVersion: v1
kind: Config
current-context: hub
clusters:
- name: hub # the staging hub
  cluster:
    server: https://hub.test:6443/clusters/root
    certificate-authority: ca.crt
contexts:
- name: hub
  context: { cluster: hub, user: "no", namespace: web }
users:
- name: "no"
  user:
    tokenFile: token
preferences:
  colors: true
`

t.test('flag values', async (t) => {
  t.strictSame(['127.0.0.1:6443', '[::1]:0', ':443', 'hub.test:1'].map(address), [
    { host: '127.0.0.1', port: 6443 },
    { host: '::1', port: 0 },
    { host: '0.0.0.0', port: 443 },
    { host: 'hub.test', port: 1 },
  ])
  t.strictSame(['0', '45', '500ms', '1m30s', '1.5h'].map(duration), [0, 45_000, 500, 90_000, 5_400_000])
  t.strictSame(['2', 'All', 'all'].map(targetCount), [2, 'All', 'All'])
  t.equal(externalUrl('https://Hub.test:443/'), 'https://hub.test')
  const refused = [
    [address, ['6443', 'host', 'host:65536', '::1:6443', 'https://host:1']],
    [duration, ['', '-1s', '1w', '1m 30s', '1m3']],
    [targetCount, ['0', '-1', '1.5', 'some']],
    [
      externalUrl,
      ['hub.test', 'http://hub.test', 'https://hub.test/path', 'https://me@hub.test', 'https://hub.test?a'],
    ],
  ]
  for (const [parser, values] of refused) for (const value of values) t.throws(() => parser(value), /^Expected/, value)
})

t.test('workspace paths', async (t) => {
  const paths = {
    root: 'root',
    'root:x': 'root:x',
    ':root:x': 'root:x',
    rooted: 'root:a:b:rooted',
    'c:d': 'root:a:b:c:d',
    '.': 'root:a:b',
    '..': 'root:a',
    '..:..:x': 'root:x',
    '.:root': 'root:a:b:root',
  }
  for (const [path, absolute] of Object.entries(paths)) t.equal(resolvePath('root:a:b', path), absolute, path)
  for (const path of ['', 'a::b', 'Team', 'a/b', '*', 'root:'])
    t.throws(() => resolvePath('root', path), /is not a workspace path/, path)
  t.throws(() => resolvePath('root', '..'), /has no parent/)
  t.strictSame(['https://h:1', 'https://h/proxy/clusters/root%3Aa/'].map(splitServer), [
    { hubUrl: 'https://h:1', workspace: 'root' },
    { hubUrl: 'https://h/proxy', workspace: 'root:a' },
  ])
})

t.test("output leaves a terminal and a shell nothing to act on in users' text", async (t) => {
  t.strictSame(
    table([
      ['A', 'B'],
      ['\x1b[2J', 'x\ny'],
    ]),
    ['A           B', '\\u001b[2J   x\\u000ay'],
  )
  t.strictSame(['a/b.yaml', "it's $HOME"].map(shellWord), ['a/b.yaml', `'it'\\''s $HOME'`])
})

t.test(
  'of several kubeconfigs the first to have a name decides it, and files are found beside their own',
  async (t) => {
    const folder = scratchDir()
    saved('the CA', 'ca.crt', folder)
    saved('the token\n', 'token', folder)
    const first = saved('contexts: [{name: hub, context: {cluster: hub, user: "no"}}]\nclusters: null\n')
    const files = [saved(''), first, saved(HAND_WRITTEN, 'config', folder)]
    process.env.KUBECONFIG = [join(folder, 'absent'), '', ...files].join(delimiter)
    const kubeconfig = await readKubeconfig({})
    t.strictSame(kubeconfig.files, files)
    t.strictSame(kubeconfig.context, { cluster: 'hub', user: 'no' })
    const { headers, ca } = await (await quickConnection(kubeconfig, {})).credentials()
    t.strictSame([headers, String(ca)], [{ authorization: 'Bearer the token' }, 'the CA'])
  },
)

t.test('a kubeconfig is read and changed whatever its encoding and line ends', async (t) => {
  for (const [encoding, lineEnd] of [
    ['utf8', '\r\n'],
    ['utf16le', '\r\n'],
    ['utf8', '\r'],
  ]) {
    const file = saved(Buffer.from(`\ufeff${HAND_WRITTEN.replaceAll('\n', lineEnd)}`, encoding))
    await switchContext(await readKubeconfig({ file }), 'https://hub.test/clusters/root:a')
    const { context } = await readKubeconfig({ file })
    t.strictSame(context, { cluster: 'workspace.kcp.io/current', user: 'no', namespace: 'web' })
    t.equal(readFileSync(file, 'utf8').includes('\r\n'), lineEnd === '\r\n')
  }
})

t.test('a kubeconfig that cannot be used says why', async (t) => {
  const cases = {
    'it has no current context': '',
    'it holds no clusters, users and contexts': 'just text',
    'it has no context "gone"': HAND_WRITTEN.replace('current-context: hub', 'current-context: gone'),
    'it has no cluster "gone"': HAND_WRITTEN.replace('cluster: hub', 'cluster: gone'),
    'it has no user "gone"': HAND_WRITTEN.replace('user: "no"', 'user: gone'),
    'the server "hub.test:6443/clusters/root" is not a URL': HAND_WRITTEN.replace('https://', ''),
  }
  for (const [why, text] of Object.entries(cases)) {
    const file = saved(text)
    await t.rejects(readKubeconfig({ file }), new Error(`cannot use the kubeconfig ${file}: ${why}`))
  }
})

t.test('switching workspace adds one context, and keeps the rest of the file, its mode and a link to it', async (t) => {
  const folder = scratchDir()
  const real = saved(HAND_WRITTEN, 'real', folder)
  const file = join(folder, 'link')
  chmodSync(real, 0o640)
  symlinkSync(real, file)
  for (const path of ['root:a', 'root:b'])
    await switchContext(await readKubeconfig({ file }), `https://hub.test/clusters/${path}`)

  const added = (section, ...fields) =>
    `- name: workspace.kcp.io/current\n  ${section}:\n    ${fields.join('\n    ')}\n`
  const cluster = added(
    'cluster',
    'server: https://hub.test/clusters/root:b',
    `certificate-authority: ${folder}/ca.crt`,
  )
  const context = added('context', 'cluster: workspace.kcp.io/current', 'user: "no"', 'namespace: web')
  const expected = HAND_WRITTEN.replace('current-context: hub', 'current-context: workspace.kcp.io/current')
    .replace('contexts:\n', `${cluster}$&`)
    .replace('users:\n', `${context}$&`)
  t.equal(readFileSync(real, 'utf8'), expected)
  t.strictSame([lstatSync(file).isSymbolicLink(), statSync(real).mode & 0o777], [true, 0o640])
})

t.test('a JSON kubeconfig stays JSON, and of several files only the first is changed', async (t) => {
  const second = saved(HAND_WRITTEN)
  for (const [text, read] of [
    ['{"kind": "Config", "clusters": null}', JSON.parse],
    ['', parse],
  ]) {
    const first = saved(text)
    process.env.KUBECONFIG = [first, second].join(delimiter)
    await switchContext(await readKubeconfig({}), 'https://hub.test/clusters/root:a')
    t.equal(read(readFileSync(first, 'utf8'))['current-context'], 'workspace.kcp.io/current')
    t.equal((await readKubeconfig({})).cluster.server, 'https://hub.test/clusters/root:a')
  }
  t.equal(readFileSync(second, 'utf8'), HAND_WRITTEN)
})
