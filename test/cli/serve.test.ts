import { statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { cellplaneFor, failure, startCommand } from '../support/cli.js'
import { freePort, scratchDir } from '../support/process.js'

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

  t.strictSame(
    await attempt(`serve --data-dir ${scratchDir()} --listen 127.0.0.1:${port}`),
    failure(`cannot listen on port ${port} of 127.0.0.1: the port is taken; choose another with --listen`),
  )
  t.strictSame(
    await attempt(`serve --data-dir ${dataDir} --listen 127.0.0.1:0`),
    failure(`the store in ${dataDir}/store is in use by another hub; --data-dir chooses another folder`),
  )
  t.match((await attempt(`serve --data-dir ${kubeconfig}`)).stderr, /^error: cannot use the folder .* --data-dir\n$/)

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
    'ws list -o wide': /Allowed choices are json, yaml/,
  }
  for (const [args, message] of Object.entries(mistakes)) {
    const { code, stdout, stderr } = await attempt(args)
    t.strictSame([code, stdout], [1, ''])
    t.match(stderr, /^error: .*\n$/)
    t.match(stderr, message)
  }
})
