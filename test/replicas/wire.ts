import { once } from 'node:events'
import { connect, createServer, type AddressInfo, type Socket } from 'node:net'
import type { Test } from 'tap'

/** A TCP proxy to an etcd member. */
export async function startWire(t: Test, url: string) {
  const sockets = new Set<Socket>()
  let isCut = false
  const drop = () => sockets.forEach((socket) => socket.destroy())
  const server = createServer({ noDelay: true }, (client) => {
    if (isCut) return client.destroy()
    const member = connect({ port: Number(new URL(url).port), host: '127.0.0.1', noDelay: true })
    let passed = Promise.resolve()
    member.on('data', (data) => {
      if (wire.losesAnswers) return
      const due = wire.delayMs && new Promise<void>((resolve) => setTimeout(resolve, wire.delayMs))
      passed = Promise.all([passed, due]).then(() => void client.write(data))
    })
    client.on('data', (data) => wire.losesRequests || member.write(data))
    for (const socket of [client, member]) {
      sockets.add(socket.on('error', () => {}))
      socket.on('close', () => [client, member].forEach((each) => sockets.delete(each.destroy())))
    }
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  t.teardown(() => (server.close(), drop()))
  const wire = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Of all that etcd sends. */
    delayMs: 0,
    losesAnswers: false,
    losesRequests: false,
    cut() {
      isCut = true
      drop()
    },
    /** Over new connections. */
    mend() {
      drop()
      isCut = wire.losesAnswers = wire.losesRequests = false
    },
  }
  return wire
}
