/** What a kubelet serves to its API server: logs, exec, attach and port forwarding. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:https'
import { finished } from 'node:stream/promises'
import { createAuthority, issueServingCertificate } from '../../../src/auth/pki/index.js'
import { scratchDir } from '../process.js'
import { serveSpdy } from './spdy.js'

/** These run for real, in `folder`. Attaching is like running cat. */
const PROGRAMS = ['cat', 'echo', 'false', 'tar', 'test']

async function run([program, ...args], folder, { status, input, output, error }) {
  const child = spawn(PROGRAMS.includes(program) ? program : 'false', args, { cwd: folder })
  child.stdin.on('error', () => {})
  if (input) input.pipe(child.stdin)
  else child.stdin.end()
  const flows = [
    [child.stdout, output],
    [child.stderr, error],
  ].map(([from, to]) => (to ? finished(from.pipe(to), { readable: false }) : from.resume()))
  const [[code]] = await Promise.all([once(child, 'close'), ...flows])
  const causes = [{ reason: 'ExitCode', message: String(code) }]
  status.end(
    JSON.stringify(
      code ? { status: 'Failure', reason: 'NonZeroExitCode', details: { causes } } : { status: 'Success' },
    ),
  )
}

/** A log that is followed stays open, as one of `followers`. Every forwarded port echoes. */
export async function startKubeletServer() {
  const { certificate: cert, key } = await issueServingCertificate(await createAuthority(), ['127.0.0.1'])
  const folder = scratchDir('container')
  const [requests, followers, sockets] = [[], new Set(), new Set()]
  function read({ url }) {
    const { pathname, searchParams: query } = new URL(url, 'https://kubelet')
    requests.push(pathname)
    return { parts: pathname.split('/').slice(1), query }
  }

  const server = createServer({ cert, key }, (request, response) => {
    const { parts, query } = read(request)
    response.write(`${query.has('previous') ? 'previous log' : 'log'} of ${parts.slice(1).join('/')}\n`)
    if (!query.has('follow')) return response.end()
    followers.add(response.on('close', () => followers.delete(response)))
  })
  server.on('connection', (socket) => sockets.add(socket))
  server.on('upgrade', (request, socket) => {
    socket.on('error', () => {})
    // Old kubelets refuse kubectl's WebSocket protocols too. New API servers translate them.
    if (!/^spdy/i.test(request.headers.upgrade))
      return socket.end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n')
    const { parts, query } = read(request)
    const protocol = parts[0] === 'portForward' ? 'portforward.k8s.io' : 'v4.channel.k8s.io'
    const head = ['HTTP/1.1 101 Switching Protocols', 'Connection: Upgrade', 'Upgrade: SPDY/3.1']
    socket.write([...head, `X-Stream-Protocol-Version: ${protocol}`, '', ''].join('\r\n'))
    if (parts[0] === 'portForward') {
      return serveSpdy(socket, 2, ([errors, data]) => data.pipe(data).on('finish', () => errors.end()))
    }
    const roles = ['status', ...['input', 'output', 'error'].filter((role) => query.has(role))]
    serveSpdy(socket, roles.length, (streams) => {
      const command = parts[0] === 'attach' ? ['cat'] : query.getAll('command')
      void run(command, folder, Object.fromEntries(roles.map((role, i) => [role, streams[i]])))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  function stop() {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
  return { port: server.address().port, folder, requests, followers, stop }
}
