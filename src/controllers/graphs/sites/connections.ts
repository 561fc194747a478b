import { digestOf } from '../../../../apis/cellplane/lookups.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { ApiClient, TransportError } from '../../../runtime/client.js'
import { Informer, informerTimings } from '../../../runtime/informer.js'
import type { Attention, Interests } from '../interests.js'
import { readAccess } from './kubeconfig.js'

export interface Connection {
  topic: string
  client: ApiClient
  host: string
  /** By UID, what was last applied to an object and the resourceVersion that this left it with. */
  applied: Map<string, string>
}

interface Collection {
  path: string
  query: Record<string, string | undefined>
}

const timings = { ...informerTimings, watchMs: 120_000, maxRetryMs: 30_000 }

/** A tenant chooses the server, so nothing that the hub reads or keeps of it may grow at the server's will. */
export const bounds = { answerBytes: 16 << 20, objects: 20_000, identityLength: 1024 }

/** Throws unless all that is kept of the object is short. */
export function checkIdentity({ metadata }: KubeObject, host: string): void {
  const { namespace, name, uid, resourceVersion } = metadata
  if ([namespace, name, uid, resourceVersion].join('').length <= bounds.identityLength) return
  throw new TransportError(`the cluster at ${host} answered with a name, UID or version that is too long`)
}

/** The clients and watches of the clusters that graphs reach directly. Each lasts for as long as somebody attends to it. */
export class Connections {
  readonly #connections = new Map<string, Connection>()
  readonly #watches = new Map<string, Informer<KubeObject, string>>()

  constructor(
    private readonly interests: Interests,
    private readonly allowedHosts: readonly string[],
    private readonly stopped: AbortSignal,
  ) {
    interests.onDeserted = (topic) => this.#close(topic)
    stopped.addEventListener('abort', () => {
      for (const topic of [...this.#watches.keys(), ...this.#connections.keys()]) this.#close(topic)
    })
  }

  async open(kubeconfig: string, attention: Attention): Promise<Connection> {
    const topic = `cluster ${digestOf(kubeconfig)}`
    attention.follow(topic)
    const known = this.#connections.get(topic)
    if (known) return known
    const { server, credentials } = await readAccess(kubeconfig, this.allowedHosts)
    this.stopped.throwIfAborted()
    const connection = this.#connections.get(topic) ?? {
      topic,
      client: new ApiClient({
        server,
        credentials: () => Promise.resolve(credentials),
        maxAnswerBytes: bounds.answerBytes,
      }),
      host: new URL(server).host,
      applied: new Map<string, string>(),
    }
    this.#connections.set(topic, connection)
    return connection
  }

  /** With a name, only that object's changes count. */
  watch(connection: Connection, { path, query }: Collection, attention: Attention, name = ''): void {
    const topic = `${connection.topic} ${path} ${JSON.stringify(query)}`
    attention.follow(topic)
    attention.follow(`${topic} ${name}`)
    if (this.#watches.has(topic) || this.stopped.aborted) return
    const tellAll = () => this.interests.tell(topic)
    const watch = new Informer<KubeObject, string>(connection.client, {
      path,
      query,
      timings,
      metadataOnly: true,
      maxItems: bounds.objects,
      keyOf: ({ metadata }) => `${metadata.namespace}/${metadata.name}`,
      keep: (object) => {
        checkIdentity(object, connection.host)
        return `${object.metadata.uid}/${object.metadata.name}`
      },
      onChange: (next, previous) => {
        const [uid = '', changed] = (next ?? previous ?? '').split('/')
        if (!next) connection.applied.delete(uid)
        for (const about of [changed, '']) this.interests.tell(`${topic} ${about}`)
      },
      onListed: tellAll,
      onHealth: tellAll,
    })
    this.#watches.set(topic, watch)
  }

  #close(topic: string): void {
    void this.#watches.get(topic)?.stop()
    void this.#connections.get(topic)?.client.close()
    this.#watches.delete(topic)
    this.#connections.delete(topic)
  }
}
