import { apiVersionOf } from '../../apis/meta.js'
import { apisOf, findApi, type Api } from './api.js'
import type { Kind } from './kind.js'

/** Kinds that only some workspaces have. They are looked up on demand, so an idle workspace holds no memory. */
export interface KindSource {
  find(cluster: string, group: string, plural: string): Promise<Kind | undefined>
  list(cluster: string): Promise<Kind[]>
  /** Resolves once a kind that it gave is gone or defined otherwise, or the signal aborts. Undefined for other kinds. */
  untilRedefined(cluster: string, kind: Kind, signal: AbortSignal): Promise<void> | undefined
}

/** Which kinds a workspace has. */
export class Catalog {
  readonly #byResource = new Map<string, Kind>()

  constructor(
    /** The kinds of every workspace. */
    readonly common: readonly Kind[],
    private readonly sources: readonly KindSource[],
  ) {
    for (const kind of common) {
      for (const { group } of apisOf(kind)) this.#byResource.set(`${group}/${kind.plural}`, kind)
    }
  }

  /** With no cluster, only a kind that every workspace has. */
  async findKind(cluster: string | undefined, group: string, plural: string): Promise<Kind | undefined> {
    let kind = this.#byResource.get(`${group}/${plural}`)
    if (cluster !== undefined) for (const source of this.sources) kind ??= await source.find(cluster, group, plural)
    return kind
  }

  /** What a client reaches under this URL, if anything. */
  async findServed(
    cluster: string | undefined,
    group: string,
    version: string,
    plural: string,
  ): Promise<Api | undefined> {
    const kind = await this.findKind(cluster, group, plural)
    const api = kind && kind.access !== 'hidden' ? findApi(kind, apiVersionOf(group, version)) : undefined
    return api?.version.unserved ? undefined : api
  }

  /** Calls `react` when the workspace's kind is gone or defined otherwise. The signal ends the waiting. */
  onRedefined(cluster: string, kind: Kind, signal: AbortSignal, react: () => void): void {
    for (const source of this.sources) source.untilRedefined(cluster, kind, signal)?.then(react, react)
  }

  /** Hidden kinds included. */
  async kindsIn(cluster: string): Promise<readonly Kind[]> {
    const own = (await Promise.all(this.sources.map((source) => source.list(cluster)))).flat()
    return own.length > 0 ? [...this.common, ...own] : this.common
  }
}
