/** A call, the line that announces it and the syncer's answer may each reach another replica. */
import { randomUUID } from 'node:crypto'
import type { Connection } from '../../runtime/client.js'
import type { Registry } from '../../registry/registry.js'

/** A call is kept in the store while its caller waits. */
interface Notice {
  /** Tells one process from another at the same address. */
  replica: string
  url: string
  /** What a replica that died has left is cleared away after this time, in epoch milliseconds. */
  until: number
}

const CLOCK_SLACK_MS = 10 * 60_000

const prefixOf = (targetUID: string) => `calls/${targetUID}/`
const noticeIn = ({ value }: { value: Buffer }) => JSON.parse(value.toString()) as Notice

export class Peers {
  readonly #replica = randomUUID()

  constructor(
    private readonly store: Registry['store'],
    private readonly ownUrl: string,
    private readonly ca: string,
  ) {}

  /** Gives the function that withdraws it. */
  async publish(targetUID: string, id: string): Promise<() => void> {
    const notice: Notice = { replica: this.#replica, url: this.ownUrl, until: Date.now() + CLOCK_SLACK_MS }
    const entry = await this.store.put(prefixOf(targetUID) + id, Buffer.from(JSON.stringify(notice)), 0)
    return () => this.#withdraw(entry)
  }

  /** Tells of other replicas' calls for the target, until the signal aborts or the store fails. */
  async follow(targetUID: string, announce: (id: string) => void, signal: AbortSignal): Promise<void> {
    const prefix = prefixOf(targetUID)
    const see = (entry: { key: string; value: Buffer; revision: number }) => {
      const { replica, until } = noticeIn(entry)
      if (until < Date.now()) this.#withdraw(entry)
      else if (replica !== this.#replica) announce(entry.key.slice(prefix.length))
    }
    const { entries, revision } = await this.store.list(prefix)
    entries.forEach(see)
    for await (const changes of this.store.watch(prefix, revision, { signal })) {
      for (const { current } of changes) if (current) see(current)
    }
  }

  /** The other replica at which this call waits, if any. Every replica's certificate is good for `localhost`. */
  async holderOf(targetUID: string, id: string): Promise<Connection | undefined> {
    const entry = await this.store.get(prefixOf(targetUID) + id)
    const notice = entry && noticeIn(entry)
    if (!notice || notice.replica === this.#replica) return undefined
    return { server: notice.url, credentials: () => Promise.resolve({ ca: this.ca, servername: 'localhost' }) }
  }

  #withdraw({ key, revision }: { key: string; revision: number }): void {
    this.store.delete(key, revision).catch(() => {})
  }
}
