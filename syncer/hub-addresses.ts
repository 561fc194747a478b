import type { Connection } from '../src/runtime/client.js'
import type { Logger } from '../src/runtime/log.js'

/** Throws unless the text is an https URL with nothing after its port. */
export function parseHubAddress(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol === 'https:' && url.href === `${url.origin}/`) return url.origin
  throw new Error('--hub-address takes the address of a replica and nothing more, as in https://hub-2.example.com:6443')
}

/** Stays with one of the hub's addresses until it fails, and then takes the next. */
export function amongAddresses(connection: Connection, further: readonly string[], log: Logger): Connection {
  const { origin, pathname } = new URL(connection.server)
  const servers = [...new Set([origin, ...further])].map((address) => address + pathname)
  if (servers.length === 1) return connection
  let loggedAt = -Infinity
  return {
    ...connection,
    get server() {
      return servers[0] as string
    },
    failed(server) {
      if (server !== servers[0]) return
      servers.push(...servers.splice(0, 1))
      // While all are away, this happens with every retry.
      if (performance.now() - loggedAt < 60_000) return
      loggedAt = performance.now()
      log.info('turning to another address of the hub', { failed: new URL(server).origin })
    },
  }
}
