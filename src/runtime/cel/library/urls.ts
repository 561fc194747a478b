import { isRequestUri } from '../../formats.js'
import { spend } from '../budget.js'
import { fail } from '../errors.js'
import { Boxed } from '../values.js'
import type { Library } from './library.js'

// The URL class is of no use here: it drops default ports, resolves dots in paths and refuses a bare path.
const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?/i

function partsOf({ value }: Boxed<string>) {
  spend(value.length)
  const [, scheme = '', host = '', path = '', query = ''] = PARTS.exec(value) ?? []
  const [, hostname = '', port = ''] = /^(.*?)(?::(\d*))?$/s.exec(host) ?? []
  return { scheme, host, hostname, port, path: path.startsWith('/') ? path : '', query }
}

function queryOf(url: Boxed<string>): Map<string, string[]> {
  const query = new Map<string, string[]>()
  for (const [key, value] of new URLSearchParams(partsOf(url).query)) {
    const values = query.get(key) ?? []
    values.push(value)
    query.set(key, values)
  }
  return query
}

const escaped = (text: string) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&')

export const urls: Library = {
  'isURL(string): bool': isRequestUri,
  'url(string): url': (text: string) =>
    isRequestUri(text)
      ? new Boxed('url', text)
      : fail(`URL parse error during conversion from string: parse ${JSON.stringify(text)}: invalid URI for request`),
  '.getScheme(url): string': (url: Boxed<string>) => partsOf(url).scheme.toLowerCase(),
  '.getHost(url): string': (url: Boxed<string>) => partsOf(url).host,
  '.getHostname(url): string': (url: Boxed<string>) => partsOf(url).hostname.replace(/^\[(.*)\]$/, '$1'),
  '.getPort(url): string': (url: Boxed<string>) => partsOf(url).port,
  '.getEscapedPath(url): string': (url: Boxed<string>) =>
    partsOf(url).path.replace(/[^\w!$%&'()*+,./:;=@[\]~-]+/g, escaped),
  '.getQuery(url): map<string, list<string>>': queryOf,
}
