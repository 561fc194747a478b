/** Counts a server's requests under kube-apiserver's names. No label takes a word that a user has chosen. */
import type { EventEmitter } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { apisOf, type Api } from '../registry/api.js'
import type { Kind } from '../registry/kind.js'
import type { Logger } from '../runtime/log.js'
import { gauge, getOrAdd, RequestTally, type Labels, type Reading } from '../runtime/metrics/metric.js'
import { finalCode } from './outcome.js'
import { isPodStream, isSet, parseResourcePath, POD_STREAMS, splitWorkspace, verbOf, type ResourcePath } from './url.js'

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']
const VERBS = [...METHODS, 'LIST', 'WATCH', 'APPLY', 'CONNECT', 'other']
const SCOPES = ['', 'resource', 'namespace', 'cluster']
const LONG_RUNNING = ['WATCH', 'CONNECT']

const PAGES = ['api', 'apis', 'openapi', 'metrics']
const SERVICES = ['syncer', 'apiexport', 'backup']

class Tally extends RequestTally {
  open = 0
}

const newTally = () => new Tally()

/** All the labels that say what a request was about, and a tally for each verb and scope that it has been asked with. */
class Subject {
  readonly tallies = new Map<number, Tally>()
  readonly below = new Map<string, Subject>()

  constructor(readonly labels: Labels) {}
}

function hasSubresource({ kind, hasStatus, scale }: Api, name: string): boolean {
  if (name === 'status') return hasStatus
  if (name === 'scale') return scale !== undefined
  return kind.plural === 'pods' && POD_STREAMS.includes(name)
}

function verbLabel({ method = '', headers }: Arrival, path: ResourcePath | undefined, query: URLSearchParams): string {
  if (method === 'PATCH' && headers['content-type']?.includes('apply-patch')) return 'APPLY'
  if (headers.upgrade || isPodStream(path)) return 'CONNECT'
  if (method !== 'GET') return METHODS.includes(method) ? method : 'other'
  const verb = path ? verbOf(method, path, query) : isSet(query, 'watch') && 'watch'
  return verb === 'watch' ? 'WATCH' : verb === 'list' ? 'LIST' : 'GET'
}

const scopeIndex = (path: ResourcePath | undefined) => (!path ? 0 : path.name ? 1 : path.namespace ? 2 : 3)

type Arrival = Pick<IncomingMessage, 'method' | 'headers'>
type Departure = Pick<ServerResponse, 'statusCode' | 'headersSent'> & Pick<EventEmitter, 'on'>

export class RequestMeter {
  /** By plural name. */
  readonly #apis = new Map<string, { api: Api; subject?: Subject }[]>()
  readonly #subjects: Subject[] = []
  /** Custom resources, and whatever else is not among the kinds that every workspace has. */
  readonly #other = this.#add({ resource: 'other' })
  readonly #pages = this.#add({})

  constructor(
    private readonly kinds: readonly Kind[],
    private readonly log: Logger,
  ) {}

  /** Sees to it that the request is counted, however it ends. */
  observe(request: Arrival, response: Departure, segments: string[], query: URLSearchParams): void {
    const began = performance.now()
    const { rest } = splitWorkspace(segments)
    const path = parseResourcePath(rest)
    const verb = verbLabel(request, path, query)
    const { tallies } = path ? this.#resource(path) : this.#page(rest)
    const tally = getOrAdd(tallies, VERBS.indexOf(verb) * SCOPES.length + scopeIndex(path), newTally)
    tally.open++
    response.on('close', () => {
      const ms = performance.now() - began
      const code = finalCode(response)
      tally.open--
      tally.count(code, ms / 1000)
      this.log.debug?.('request', { verb, path: `/${segments.join('/')}`, code, ms: Math.round(ms) })
    })
  }

  readings(): Reading[] {
    const all = this.#subjects.flatMap((subject) =>
      [...subject.tallies].map(([index, tally]) => {
        const [verb = '', scope = ''] = [VERBS[Math.floor(index / SCOPES.length)], SCOPES[index % SCOPES.length]]
        return { tally, verb, labels: { component: 'apiserver', ...subject.labels, scope, verb } }
      }),
    )
    const inFlight = (kind: string, verbs: string[]) => ({
      labels: { request_kind: kind },
      value: all.reduce((sum, { tally, verb }) => sum + (verbs.includes(verb) ? tally.open : 0), 0),
    })
    const duration = 'apiserver_request_duration_seconds'
    return [
      {
        name: 'apiserver_request_total',
        help: 'Requests that have ended.',
        type: 'counter',
        values: all.flatMap(({ tally, labels }) => tally.byCode(labels)),
      },
      {
        name: duration,
        help: 'How long they took.',
        type: 'histogram',
        values: all.flatMap(({ tally, labels }) => tally.durations.samples(duration, labels)),
      },
      gauge(
        'apiserver_longrunning_requests',
        'Watches and streams that are open.',
        all.flatMap(({ tally, verb, labels }) => (LONG_RUNNING.includes(verb) ? { labels, value: tally.open } : [])),
      ),
      gauge('apiserver_current_inflight_requests', 'Other requests that are being served, or wait for their turn.', [
        inFlight('readOnly', ['GET', 'LIST']),
        inFlight('mutating', ['POST', 'PUT', 'PATCH', 'APPLY', 'DELETE']),
      ]),
    ]
  }

  #add(labels: Labels): Subject {
    const subject = new Subject({ group: '', version: '', resource: '', subresource: '', ...labels })
    this.#subjects.push(subject)
    return subject
  }

  #below(parent: Subject, subresource: string): Subject {
    return getOrAdd(parent.below, subresource, () => this.#add({ ...parent.labels, subresource }))
  }

  #page([first = '', second = '']: string[]): Subject {
    if (first === 'services' && SERVICES.includes(second)) return this.#below(this.#pages, `/services/${second}`)
    return PAGES.includes(first) ? this.#below(this.#pages, `/${first}`) : this.#pages
  }

  #resource({ group, version, resource, subresource }: ResourcePath): Subject {
    if (this.#apis.size === 0) {
      for (const api of this.kinds.flatMap(apisOf)) getOrAdd(this.#apis, api.kind.plural, () => []).push({ api })
    }
    const known = this.#apis.get(resource)?.find(({ api }) => api.group === group && api.version.name === version)
    const subject = known ? (known.subject ??= this.#add({ group, version, resource })) : this.#other
    if (!subresource) return subject
    const isNamed = known ? hasSubresource(known.api, subresource) : subresource === 'status'
    return this.#below(subject, isNamed ? subresource : 'other')
  }
}
