import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { allCommands, PAGE, withReference } from '../../scripts/flag-reference.js'
import { commandPath, isRepeatable, variableOf } from '../../src/runtime/command-line/environment.js'
import { cellplaneFor, failure, startCommand } from '../support/cli.js'
import { nodeArguments } from '../support/node-program.js'
import { run, scratchDir } from '../support/process.js'
import t from '../support/tap.js'

const cellplane = cellplaneFor(undefined)

async function withVariables(variables, action) {
  Object.assign(process.env, variables)
  try {
    return await action()
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name]
  }
}

/** What a command would run with. */
function flagsOf(path, variables, ...args) {
  const command = allCommands().find((it) => (commandPath(it).join(' ') || it.name()) === path)
  return withVariables(variables, () => (command.parseOptions(args), command.opts()))
}

t.test('the reference of flags is current', async (t) => {
  const page = readFileSync(PAGE, 'utf8')
  t.equal(page, withReference(page), '`npm run docs` writes it anew')
})

t.test('a variable stands for a flag that is not given', async (t) => {
  const listen = { CELLPLANE_LISTEN: ':1', CELLPLANE_DATA_DIR: '' }
  t.hasStrict(await flagsOf('serve', listen), { listen: { host: '0.0.0.0', port: 1 }, dataDir: '.cellplane' })
  t.equal((await flagsOf('serve', { CELLPLANE_LISTEN: 'bad' }, '--listen', ':2')).listen.port, 2)

  const tunnel = async (text) => (await flagsOf('cellplane-syncer', { CELLPLANE_NO_TUNNEL: text })).tunnel
  t.strictSame([await tunnel('true'), await tunnel('1'), await tunnel('False')], [false, false, true])
  t.notOk('etcdKeepHistory' in (await flagsOf('serve', { CELLPLANE_ETCD_KEEP_HISTORY: 'false' })))

  const lists = {
    CELLPLANE_ALLOW_CLUSTER_HOST: 'a, b',
    CELLPLANE_OIDC_REQUIRED_CLAIM: 'k=1,2\n',
    CELLPLANE_ETCD: 'http://a,http://b',
  }
  t.hasStrict(await flagsOf('serve', lists), {
    allowClusterHost: ['a', 'b'],
    oidcRequiredClaim: [['k', '1,2']],
    etcd: ['http://a', 'http://b'],
  })
  t.strictSame((await flagsOf('serve', lists, '--allow-cluster-host', 'c')).allowClusterHost, ['c'])
})

t.test('consent is given to one command at a time', async (t) => {
  const loose = { CELLPLANE_YES: '1', CELLPLANE_FORCE: '1', CELLPLANE_DELETE_WORKLOADS: '1' }
  t.strictSame(Object.keys(await flagsOf('target remove', loose)), ['timeout'])
  const bound = { ...loose, CELLPLANE_TARGET_RESUME_YES: '1' }
  t.strictSame(
    [(await flagsOf('target prune', bound)).yes, (await flagsOf('target resume', bound)).yes],
    [undefined, true],
  )
  t.notOk('tunnel' in (await flagsOf('target add', { CELLPLANE_TUNNEL: '1' })))
})

t.test('a dry run is asked of all commands at once', async (t) => {
  for (const path of ['cell add', 'cell remove', 'target prune', 'target resume', 'restore'])
    t.equal((await flagsOf(path, { CELLPLANE_DRY_RUN: 'true' })).dryRun, true, path)
})

t.test('no variable has a name that something else sets, and each list is known as one', async (t) => {
  const all = allCommands().flatMap((command) => command.options.map((option) => ({ command, option })))
  const foreign = /_PORT(_|$)|_SERVICE_HOST$|^CELLPLANE_(TOOLS|REQUIRE_TOOLS|TEST_LOG|VERSION)$/
  t.strictSame(
    all.map(({ command, option }) => variableOf(command, option) ?? '').filter((name) => foreign.test(name)),
    [],
  )
  const gathers = ({ parseArg, long }) => /earlier/.test(String(parseArg)) && long !== '--etcd'
  t.strictSame(
    all.filter(({ option }) => gathers(option) !== isRepeatable(option)).map(({ option }) => option.long),
    [],
  )
})

t.test('a bad variable is named, and keeps nobody from the help', async (t) => {
  for (const [name, expected] of [
    ['CELLPLANE_LISTEN', 'Expected HOST:PORT, such as 127.0.0.1:6443 or [::1]:6443.'],
    ['CELLPLANE_ETCD_KEEP_HISTORY', 'Expected true or false.'],
    ['CELLPLANE_LOG_LEVEL', 'Allowed choices are debug, info, warn, error.'],
  ]) {
    await withVariables({ [name]: 'bad' }, async () => {
      const message = `the variable ${name}="bad" is invalid. ${expected} (see --help)`
      t.strictSame(await cellplane.attempt('serve'), failure(message))
      t.match(await cellplane('serve --help'), /^Usage/)
    })
  }
})

t.test("a hub starts from variables alone, among its clients' and Kubernetes' own", async (t) => {
  const variables = {
    CELLPLANE_DATA_DIR: scratchDir(),
    CELLPLANE_LISTEN: '127.0.0.1:0',
    CELLPLANE_LOG_LEVEL: 'debug',
    CELLPLANE_LOG_FORMAT: 'json',
    CELLPLANE_PORT: 'tcp://127.0.0.1:1',
    CELLPLANE_VERSION: '1',
  }
  await withVariables(
    { ...variables, CELLPLANE_KUBECONFIG: `${variables.CELLPLANE_DATA_DIR}/admin.kubeconfig` },
    async () => {
      const hub = startCommand('serve')
      t.teardown(hub.stop)
      await hub.waitForOutput(/is serving/)
      t.match(await cellplane('target list'), /^No targets in root/)
      await hub.waitForOutput(/\{"time":"\S+","level":"DEBUG","msg":"request","verb":"GET","path":"\/clusters\/root\//)
    },
  )
})

t.test('completion follows the tree of commands', async (t) => {
  for (const [line, expected] of [
    ['ta', 'target'],
    ['__', ''],
    ['--kubeconfig target target re', 'resume remove revoke'],
    ['help ws cu', 'current'],
    ['target nonsense ', ''],
    ['target prune edge --d', '--dry-run'],
    ['status --kube', '--kubeconfig'],
    ['ws list -o ', 'json yaml'],
    ['serve --log-format=j', 'json'],
    ['completion ', 'bash zsh fish'],
    ['plan -f ', ':files'],
    ['restore --dry-run ', ':files'],
    ['restore a ', ''],
  ]) {
    const words = (await cellplane(`__complete -- ${line}`)).match(/^\S+/gm) ?? []
    t.strictSame(words.sort(), expected.split(' ').filter(Boolean).sort(), line)
  }
})

t.test("bash's script asks the program", async (t) => {
  const program = join(scratchDir(), 'cellplane')
  const command = [process.execPath, ...nodeArguments('src/cli/main')].map((word) => `'${word}'`).join(' ')
  writeFileSync(program, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 })
  const typed = `COMP_LINE='${program} ws list --output=j more'; COMP_POINT=$((\${#COMP_LINE} - 5))`
  const script = `${await cellplane('completion bash')}\n${typed}; _cellplane; echo "\${COMPREPLY[@]}"`
  t.match(await run('bash', ['-c', script]), { code: 0, stdout: /^json\n$/, stderr: /^$/ })
})
