import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { join } from 'node:path'
import { startControlPlane } from './control-plane.js'
import { eventually } from './eventually.js'
import { kubectlFor } from './kubectl.js'
import { freePort, run, scratchDir, startProcess } from './process.js'
import { controlPlaneTools, install, skipWithout } from './tools.js'
import t from './tap.js'

const nodeScript = (script) => ['--import', 'tsx', '--input-type=module', '-e', script]
const moduleUrl = (name) => JSON.stringify(new URL(name, import.meta.url))

t.test('eventually gives the first truthy value, or the last error', async (t) => {
  const answers = ['ready', 0]
  t.equal(await eventually('an answer', () => answers.pop()), 'ready')
  await t.rejects(
    eventually('a miracle', () => Promise.reject(new Error('not yet')), { timeoutMs: 10 }),
    { message: 'waited 10 ms for a miracle: not yet' },
  )
})

t.test('run passes input and environment, and waiting on an ended child fails with its output', async (t) => {
  const outcome = await run('sh', ['-c', 'cat; echo $WORD >&2; exit 3'], { input: 'in', env: { WORD: 'err' } })
  t.strictSame(outcome, { code: 3, stdout: 'in', stderr: 'err\n' })
  await t.rejects(startProcess('echo', ['bye']).waitForOutput(/hello/), {
    message: 'the process ended before /hello/\necho said:\nbye\n',
  })
})

t.test('a child does not outlive a test process that is killed', async (t) => {
  const port = await freePort()
  const listener = `require('net').createServer().listen(${port}, '127.0.0.1')`
  const parent = startProcess(
    process.execPath,
    nodeScript(`import { run } from ${moduleUrl('process.ts')}
      await run('true', [])
      await run(process.execPath, ['-e', ${JSON.stringify(listener)}])`),
  )
  const listens = () => {
    const socket = connect(port, '127.0.0.1')
    return once(socket, 'connect').then(
      () => Boolean(socket.destroy()),
      () => false,
    )
  }
  await parent.until('the child listens', listens)
  await parent.kill()
  await t.resolves(eventually('the child to end', async () => !(await listens())))
})

t.test('tools from release downloads', async (t) => {
  const source = scratchDir()
  mkdirSync(join(source, 'inner'))
  writeFileSync(join(source, 'inner/packed'), '#!/bin/sh\necho packed')
  await run('tar', ['-czf', 'packed.tar.gz', 'inner'], { cwd: source })
  const sha256 = (content) => createHash('sha256').update(content).digest('hex')
  const files = { '/bare': '#!/bin/sh\necho bare', '/packed.tar.gz': readFileSync(join(source, 'packed.tar.gz')) }
  files['/bare.sha256'] = sha256(files['/bare'])
  files['/SUMS'] = `${sha256('other')}  other.zip\n${sha256(files['/packed.tar.gz'])}  packed.tar.gz\n`
  const server = createServer(({ url }, response) => response.writeHead(files[url] ? 200 : 404).end(files[url]))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close())
  const base = `http://127.0.0.1:${server.address().port}`
  const bare = { program: 'bare', url: `${base}/bare`, checksums: `${base}/bare.sha256` }
  const packed = { program: 'packed', url: `${base}/packed.tar.gz`, checksums: `${base}/SUMS`, member: 'inner/packed' }
  const fetchInto = (cache, ...downloads) =>
    install({ name: 'kit', version: '1', downloads }, { CELLPLANE_TOOLS: cache, PATH: '' })

  const cache = scratchDir()
  mkdirSync(join(cache, 'kit-1/half-installed'), { recursive: true })
  const folders = await Promise.all([fetchInto(cache, bare, packed), fetchInto(cache, bare, packed)])
  t.strictSame(folders, [join(cache, 'kit-1'), join(cache, 'kit-1')])
  t.equal((await run(join(cache, 'kit-1/bin/bare'), [])).stdout, 'bare\n')
  t.equal((await run(join(cache, 'kit-1/bin/packed'), [])).stdout, 'packed\n')

  files['/bare'] = 'altered'
  t.equal(await fetchInto(cache, bare), folders[0], 'what is installed is not fetched again')
  const empty = scratchDir()
  await t.rejects(fetchInto(empty, packed, bare), /^cannot get kit-1: .*bare has SHA-256 \w+, but its maker lists \w+$/)
  await t.rejects(fetchInto(empty, { ...bare, checksums: `${base}/SUMS` }), /its maker lists none$/)
  await t.rejects(fetchInto(empty, { ...bare, url: `${base}/gone` }), /gone answered 404$/)
  t.strictSame(readdirSync(empty, { recursive: true }), ['.partial'])
})

t.test('a tool that cannot be had is a reason to skip, unless tools are required', async (t) => {
  const bin = scratchDir()
  writeFileSync(join(bin, 'micromamba'), '#!/bin/sh\necho "no $9" >&2; exit 1', { mode: 0o755 })
  const script = `import { skipWithout } from ${moduleUrl('tools.ts')}; console.log(await skipWithout('etcd'))`
  const attempt = (required) => {
    const env = { PATH: `${bin}:${process.env.PATH}`, CELLPLANE_TOOLS: scratchDir(), CELLPLANE_REQUIRE_TOOLS: required }
    return run(process.execPath, nodeScript(script), { env })
  }
  const reason = 'cannot get etcd-3.4.16: micromamba failed: no etcd=3.4.16'
  t.match(await attempt(undefined), { code: 0, stdout: reason })
  t.match(await attempt('1'), { code: 1, stderr: reason })
})

const skip = await skipWithout(...controlPlaneTools('1.20', '1.24'), 'kubectl-1.24')

t.test('a control plane runs controllers, tells writers apart and upgrades in place', { skip }, async (t) => {
  const cluster = await startControlPlane({ release: '1.20', controllers: ['serviceaccount'], audit: true })
  t.teardown(cluster.stop)
  const kubectl = await kubectlFor(cluster.syncerKubeconfig, '1.24')
  const ofSetUp = cluster.writesBy('admin').length
  const { metadata } = await kubectl.json('create configmap kept')
  await cluster.request('PATCH', '/api/v1/namespaces/default/configmaps/kept', { data: { a: 'b' } })
  await eventually('the default ServiceAccount', () => kubectl('get serviceaccount default'))
  const writes = (user) => cluster.writesBy(user).map(({ verb, name, code }) => `${verb} ${name} ${code}`)
  t.strictSame([writes('syncer'), writes('admin').slice(ofSetUp)], [['create kept 201'], ['patch kept 200']])

  await cluster.restart({ release: '1.24' })
  t.equal((await cluster.request('GET', '/version')).body.minor.slice(0, 2), '24')
  t.equal((await kubectl.json('get configmap kept')).metadata.uid, metadata.uid)
})
