/** HTTPS_PROXY and NO_PROXY, read as kubectl reads them. */
import { BlockList, isIP } from 'node:net'

/** The proxy through which to reach a server, if any. */
export type ProxyChoice = (server: string) => URL | undefined

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '')

function isInNetwork(host: string, network: string, bits?: string): boolean {
  const family = isIP(network) === 6 ? 'ipv6' : 'ipv4'
  const most = family === 'ipv6' ? 128 : 32
  if (isIP(host) !== isIP(network) || (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= most)))
    return false
  const list = new BlockList()
  list.addSubnet(network, Number(bits ?? most), family)
  return list.check(host, family)
}

/** An entry is `*`, a network, or an address or domain with or without a port. `.DOMAIN` leaves out DOMAIN itself. */
function isCovered(url: URL, entry: string): boolean {
  if (entry === '*') return true
  const host = hostOf(url)
  const [network = '', bits] = entry.split('/')
  if (isIP(network)) return isInNetwork(host, network, bits)
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? []
  const name = (bracketed ?? plain)?.replace(/^\*\./, '.')
  if (!name || (port && port !== (url.port || '443'))) return false
  if (isIP(name)) return isInNetwork(host, name)
  return !isIP(host) && (name.startsWith('.') ? host.endsWith(name) : host === name || host.endsWith(`.${name}`))
}

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1']

function parseProxy(text: string): URL {
  const whole = text.includes('://') ? text : `http://${text}`
  const url = URL.canParse(whole) ? new URL(whole) : undefined
  if (url && /^https?:$/.test(url.protocol)) return url
  // The text may hold a password.
  throw new Error('HTTPS_PROXY is not an http or https URL, such as http://proxy.example.com:3128')
}

/** The choice throws if a server needs the proxy and HTTPS_PROXY names none that can be used. */
export function proxyFromEnvironment(env: NodeJS.ProcessEnv = process.env): ProxyChoice {
  const proxy = (env.HTTPS_PROXY || env.https_proxy)?.trim()
  const direct = [...LOOPBACK, ...(env.NO_PROXY || env.no_proxy || '').toLowerCase().split(/[\s,]+/)]
  return (server) => {
    const url = new URL(server)
    if (!proxy || url.protocol !== 'https:' || direct.some((entry) => isCovered(url, entry))) return undefined
    return parseProxy(proxy)
  }
}
