/** Pure: a request as an audit.k8s.io/v1 Event at the level Metadata, which has no bodies and no headers. */
import { GROUP } from '../../../apis/cellplane/names.js'
import { syncerPaths } from '../../../apis/cellplane/syncer-protocol.js'
import type { User } from '../../registry/authority.js'
import type { ApiError } from '../../runtime/errors.js'
import { isPodStream, parseResourcePath, splitUrl, splitWorkspace, verbOf } from '../url.js'

/** What comes to be known while a request is served. */
export interface Findings {
  /** Whose credential it was. */
  user?: User
  impersonated?: User
  /** Of the object that a create made. */
  name?: string
  failure?: ApiError
}

interface Arrival {
  auditID: string
  method: string
  url: string
  sourceIP?: string
  userAgent?: string
  receivedAt: number
}

const LONGEST_TEXT = 2048
/** The value of any other parameter could be a credential that a client put in the wrong place. */
const PARAMETERS = new Set([
  ...['allowWatchBookmarks', 'dryRun', 'fieldManager', 'fieldSelector', 'fieldValidation', 'force', 'labelSelector'],
  ...['gracePeriodSeconds', 'limit', 'propagationPolicy', 'resourceVersion', 'resourceVersionMatch'],
  ...['sendInitialEvents', 'timeout', 'timeoutSeconds', 'watch'],
  ...['container', 'follow', 'previous', 'stdin', 'tty'],
])
/** Other failures may quote the request's body. */
const CODES_WITH_MESSAGE = [401, 403, 429]

const cut = (text: string | undefined) => text?.slice(0, LONGEST_TEXT) || undefined
const microTime = (at: number) => new Date(at).toISOString().replace('Z', '000Z')

/** Every workspace can make a user of any name, so the name alone does not say who it was. */
function userInfo(user: User | undefined) {
  if (!user) return undefined
  const { name: username, uid, groups, home } = user
  return { username, uid, groups, extra: home && { [`${GROUP}/made-in`]: [home] } }
}

function readUrl(url: string): ReturnType<typeof splitUrl> {
  try {
    return splitUrl(url)
  } catch {
    return { segments: [], query: new URLSearchParams() }
  }
}

/** A service's URL names the workspace that it belongs to, and may go on to name the one that is asked about. */
function locate(segments: string[]): ReturnType<typeof splitWorkspace> {
  if (segments[0] !== 'services') return splitWorkspace(segments)
  const inner = segments.indexOf('clusters', 4)
  return inner < 0 ? { workspace: segments[2] ?? '', rest: [] } : splitWorkspace(segments.slice(inner))
}

/** What a request asks for. */
function readRequest({ method, url }: Arrival) {
  const { segments, query } = readUrl(url)
  const { workspace, rest } = locate(segments)
  const path = parseResourcePath(rest)
  const shown = new URLSearchParams([...query].filter(([name]) => PARAMETERS.has(name))).toString()
  const requestURI = url.split('?', 1).join('') + (shown && `?${shown}`)
  return { workspace, path, requestURI, verb: path ? verbOf(method, path, query) : method.toLowerCase() }
}

export function isLongRunning(arrival: Arrival): boolean {
  const { verb, path } = readRequest(arrival)
  return verb === 'watch' || isPodStream(path)
}

export function isHeartbeat({ url }: Arrival): boolean {
  const { segments } = readUrl(url)
  const [first, service, , , , ...route] = segments
  return first === 'services' && service === 'syncer' && `/${route.join('/')}` === syncerPaths.heartbeats
}

function responseStatus(code: number, failure: ApiError | undefined) {
  if (!failure) return { metadata: {}, code }
  const message = CODES_WITH_MESSAGE.includes(code) ? cut(failure.message) : undefined
  return { metadata: {}, status: 'Failure', message, reason: failure.reason, code }
}

/** Without a code, the request has only been received. */
export function auditEvent(arrival: Arrival, findings: Findings, now: number, code?: number): object {
  const { workspace, path, requestURI, verb } = readRequest(arrival)
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'Metadata',
    auditID: arrival.auditID,
    stage: code === undefined ? 'RequestReceived' : 'ResponseComplete',
    requestURI: cut(requestURI),
    verb,
    user: userInfo(findings.user) ?? {},
    impersonatedUser: userInfo(findings.impersonated),
    sourceIPs: arrival.sourceIP ? [arrival.sourceIP] : undefined,
    userAgent: cut(arrival.userAgent),
    objectRef: path && {
      resource: cut(path.resource),
      namespace: cut(path.namespace),
      name: cut(path.name || findings.name),
      apiGroup: cut(path.group),
      apiVersion: cut(path.version),
      subresource: cut(path.subresource),
    },
    responseStatus: code === undefined ? undefined : responseStatus(code, findings.failure),
    requestReceivedTimestamp: microTime(arrival.receivedAt),
    stageTimestamp: microTime(now),
    annotations: { [`${GROUP}/workspace`]: cut(workspace) },
  }
}
