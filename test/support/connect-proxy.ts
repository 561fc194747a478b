import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect, type AddressInfo, type Socket } from 'node:net'

/** An HTTP proxy that knows only these `HOST:PORT`s, each as a port on loopback, and wants `user:password`. */
export async function startConnectProxy(ports: Record<string, number>, login: string) {
  const sockets = new Set<Socket>()
  const server = createServer().on('connect', ({ url = '', headers }, socket: Socket) => {
    sockets.add(socket.on('error', () => {}))
    if (headers['proxy-authorization'] !== `Basic ${btoa(login)}`) return socket.end('HTTP/1.1 407 No\r\n\r\n')
    if (!ports[url]) return socket.end('HTTP/1.1 502 No\r\n\r\n')
    const onward = connect(ports[url], '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'))
    sockets.add(onward.on('error', () => socket.destroy()))
    socket.pipe(onward).pipe(socket)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const cutConnections = () => sockets.forEach((socket) => socket.destroy())
  function stop() {
    server.close()
    cutConnections()
  }
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, cutConnections, stop }
}
