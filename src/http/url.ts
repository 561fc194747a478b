import { errors } from '../runtime/errors.js'

export function splitUrl(url: string): { segments: string[]; query: URLSearchParams } {
  const mark = url.includes('?') ? url.indexOf('?') : url.length
  const query = new URLSearchParams(url.slice(mark + 1))
  try {
    // Decoded before it is split, so that no segment, and no part of a key in the store, can hold a slash.
    return { segments: decodeURIComponent(url.slice(0, mark)).split('/').filter(Boolean), query }
  } catch {
    throw errors.badRequest('the path is not valid percent-encoded UTF-8')
  }
}

/** Takes `/clusters/<path or id>` off the front. Without it, the workspace is root. */
export function splitWorkspace(segments: string[]): { workspace: string; rest: string[] } {
  const [first, workspace] = segments
  return first === 'clusters' && workspace
    ? { workspace, rest: segments.slice(2) }
    : { workspace: 'root', rest: segments }
}

/** What a path under `/api` or `/apis` names. Namespace and name are empty where it has none. */
export interface ResourcePath {
  group: string
  version: string
  resource: string
  namespace: string
  name: string
  subresource?: string
  /** The old form of a watch, with `watch/` in the path. */
  isWatch: boolean
}

const NAMESPACE_SUBRESOURCES = ['status', 'finalize']

export function parseResourcePath([root, ...parts]: string[]): ResourcePath | undefined {
  if (root !== 'api' && root !== 'apis') return undefined
  const group = root === 'api' ? '' : parts.shift()
  const version = parts.shift()
  const isWatch = parts[0] === 'watch' && parts.shift() !== undefined
  const inNamespace = parts[0] === 'namespaces' && parts[2] !== undefined && !NAMESPACE_SUBRESOURCES.includes(parts[2])
  const [, namespace = ''] = inNamespace ? parts.splice(0, 2) : []
  const [resource, name = '', ...below] = parts
  if (group === undefined || !version || !resource) return undefined
  return { group, version, resource, namespace, name, subresource: below.join('/') || undefined, isWatch }
}

export function isSet(query: URLSearchParams, name: string): boolean {
  const value = query.get(name)
  return value !== null && value !== '0' && value.toLowerCase() !== 'false'
}

/** The verb as authorization names it. */
export function verbOf(method: string, { name, isWatch }: ResourcePath, query: URLSearchParams): string {
  if (method === 'GET') {
    if (isWatch) return 'watch'
    if (name) return 'get'
    return isSet(query, 'watch') ? 'watch' : 'list'
  }
  if (method === 'DELETE') return name ? 'delete' : 'deletecollection'
  return { POST: 'create', PUT: 'update' }[method] ?? method.toLowerCase()
}
