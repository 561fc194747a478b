import { errors } from '../runtime/errors.js'

export function splitUrl(url: string): { segments: string[]; query: URLSearchParams } {
  const mark = url.includes('?') ? url.indexOf('?') : url.length
  const query = mark < url.length ? new URLSearchParams(url.slice(mark + 1)) : new URLSearchParams()
  const path = url.slice(0, mark)
  try {
    // Decoded before it is split, so that no segment, and no part of a key in the store, can hold a slash.
    return { segments: (path.includes('%') ? decodeURIComponent(path) : path).split('/').filter(Boolean), query }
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

export function parseResourcePath(parts: string[]): ResourcePath | undefined {
  if (parts[0] !== 'api' && parts[0] !== 'apis') return undefined
  let at = 1
  const group = parts[0] === 'api' ? '' : parts[at++]
  const version = parts[at++]
  const isWatch = parts[at] === 'watch'
  if (isWatch) at++
  const third = parts[at + 2]
  const inNamespace = parts[at] === 'namespaces' && third !== undefined && !NAMESPACE_SUBRESOURCES.includes(third)
  const namespace = inNamespace ? (parts[at + 1] as string) : ''
  if (inNamespace) at += 2
  const resource = parts[at]
  if (group === undefined || !version || !resource) return undefined
  const subresource = parts.length > at + 2 ? parts.slice(at + 2).join('/') : undefined
  return { group, version, resource, namespace, name: parts[at + 1] ?? '', subresource, isWatch }
}

export const POD_STREAMS = ['log', 'exec', 'attach', 'portforward']

export const isPodStream = (path: ResourcePath | undefined): boolean =>
  path?.resource === 'pods' && POD_STREAMS.includes(path.subresource ?? '')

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
  return method === 'POST' ? 'create' : method === 'PUT' ? 'update' : method.toLowerCase()
}
