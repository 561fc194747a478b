/** A TCP proxy on loopback that fails as networks do. It passes TLS on unread. */
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

/** Each gives a function that ends the fault. */
export interface WireFaults {
  /** Resets every connection, and each new one. */
  cut(): () => void
  /** Holds all bytes back, and delivers them in the end, even those of a sender that has given up. */
  stall(): () => void
  /** The far end of each connection is gone, which either side learns only by writing. New connections work. */
  halfOpen(): () => void
  /** As `halfOpen`, but what a side writes vanishes too, so only a timeout can tell it. */
  blackHole(): () => void
}

export type Wire = Awaited<ReturnType<typeof startWire>>

export async function startWire(target: string) {
  const url = new URL(target)
  const sockets = new Map<Socket, 'sound' | 'halfOpen' | 'blackHole'>()
  let held: (() => void)[] | undefined
  let isCut = false

  function relay(from: Socket, to: Socket) {
    const pass = (step: () => void) => (held ? held.push(step) : step())
    sockets.set(from.setNoDelay(), 'sound')
    from.on('error', () => {})
    from.on('data', (chunk) => {
      if (sockets.get(from) === 'sound') pass(() => to.write(chunk))
      else if (sockets.get(from) === 'halfOpen') from.resetAndDestroy()
    })
    from.on('close', () => {
      if (sockets.get(from) === 'sound') pass(() => to.destroySoon())
      sockets.delete(from)
    })
  }

  const server = createServer((near) => {
    if (isCut) return near.on('error', () => {}).resetAndDestroy()
    const far = connect(Number(url.port), url.hostname)
    relay(near, far)
    relay(far, near)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')

  const abandon = (state: 'halfOpen' | 'blackHole') => () => {
    for (const socket of sockets.keys()) sockets.set(socket, state)
    return () => {}
  }
  const faults: WireFaults = {
    cut() {
      isCut = true
      for (const socket of sockets.keys()) socket[socket.connecting ? 'destroy' : 'resetAndDestroy']()
      return () => (isCut = false)
    },
    stall() {
      const steps = (held = [])
      return () => {
        held = undefined
        for (const step of steps) step()
      }
    },
    halfOpen: abandon('halfOpen'),
    blackHole: abandon('blackHole'),
  }
  function stop() {
    server.close()
    for (const socket of sockets.keys()) socket.destroy()
  }
  const { port } = server.address() as AddressInfo
  return { ...faults, stop, origin: `${url.protocol}//127.0.0.1:${port}` }
}
