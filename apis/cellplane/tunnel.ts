/**
 * How a request for a Pod reaches a cluster that accepts no connection. The syncer watches `syncerPaths.calls`. For each
 * Call it opens one more connection, to `syncerPaths.answers`, and upgrades it. On that connection the roles turn: the
 * hub sends one HTTP/1.1 request for `callPath`, and the syncer answers as the cluster does, with an upgrade too.
 */
import { GROUP } from './names.js'

export const TUNNEL_PROTOCOL = 'cellplane-tunnel'

/** The object of an ADDED event. */
export interface Call {
  id: string
}

/** How often the hub sends a BOOKMARK, so that a syncer notices a dead line and a NAT keeps a live one. */
export const LINE_CHECK_MS = 15_000

/** The UID that the Pod must have on the cluster. */
export const POD_UID_HEADER = 'cellplane-pod-uid'

/** With the debug containers that it adds, the syncer is not the manager of a copy. */
export const DEBUG_MANAGER = `${GROUP}/debug`

interface PodRoute {
  methods: readonly string[]
  parameters: readonly string[]
  /** It needs an upgrade to WebSocket or SPDY. */
  upgrades?: boolean
}

const TERMINAL = ['container', 'stdin', 'stdout', 'stderr', 'tty']
const upgrading = (...parameters: string[]): PodRoute => ({ methods: ['GET', 'POST'], parameters, upgrades: true })

/** All that goes through, by subresource. */
export const podRoutes = {
  attach: upgrading(...TERMINAL),
  /** The body is a list of the containers to add. */
  ephemeralcontainers: { methods: ['PATCH'], parameters: ['dryRun'] } as PodRoute,
  exec: upgrading(...TERMINAL, 'command'),
  log: {
    methods: ['GET'],
    parameters: [
      ...['container', 'follow', 'previous', 'stream', 'timestamps', 'insecureSkipTLSVerifyBackend'],
      ...['limitBytes', 'sinceSeconds', 'sinceTime', 'tailLines'],
    ],
  } as PodRoute,
  portforward: upgrading('ports'),
}
export type PodSubresource = keyof typeof podRoutes

/** `workspace` is the id of the one that asks. Namespace and name are those on the cluster. */
export interface CalledPod {
  workspace: string
  namespace: string
  name: string
}

export const callPath = ({ workspace, namespace, name }: CalledPod, subresource: PodSubresource): string =>
  `/clusters/${workspace}/api/v1/namespaces/${namespace}/pods/${name}/${subresource}`
