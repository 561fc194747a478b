import type { ResourceSelector } from '../../apis/lib/classifier.js'
import type { KubeObject } from '../../apis/meta.js'
import { hasCode } from '../../src/runtime/client.js'
import { messageOf } from '../../src/runtime/errors.js'
import { Informer } from '../../src/runtime/informer.js'
import { limits } from '../../src/runtime/limits.js'
import { labelSelectorOf, scriptInput, TOO_MANY_BYTES } from '../../src/runtime/resource-selectors.js'
import { formatSelector, nameSelector } from '../../src/runtime/selectors.js'
import { collectionPath } from '../cluster/cluster.js'
import type { Endpoint } from '../negotiation/discovery.js'
import type { SideJobContext } from '../side-job.js'

const OVERFLOW_PAUSE_MS = 5 * 60_000

/** What to watch. Without `needsContent`, it matters only whether there is an object. */
export function termsOf(endpoint: Endpoint, selector: ResourceSelector, needsContent: boolean) {
  const query = {
    labelSelector: formatSelector(labelSelectorOf(selector)) || undefined,
    fieldSelector: selector.name ? nameSelector(selector.name) : undefined,
  }
  return { endpoint, path: collectionPath(endpoint, selector.namespace), query, needsContent }
}

/** The cluster's objects for one selector, kept current by a watch, and never more of them than a script may get. */
export class Selection {
  /** Unset while there are too many. An object that is being deleted is held as empty text. */
  #informer?: Informer<KubeObject, string>
  #timer?: NodeJS.Timeout

  constructor(
    private readonly context: SideJobContext,
    private readonly terms: ReturnType<typeof termsOf>,
    private readonly onChange: () => void,
  ) {
    this.#start()
  }

  /** The objects as JSON in the order of their names, or why they cannot be had, or undefined if that may yet pass. */
  read(): string[] | { failure: string } | undefined {
    if (!this.#informer) return { failure: TOO_MANY_BYTES }
    const { failure, listed, items } = this.#informer
    if (failure) {
      const isForbidden = hasCode(failure.error, 403)
      const isLasting = performance.now() - failure.since >= this.context.timings.patienceMs
      const advice = isForbidden ? '; let the syncer list and watch them on the cluster' : ''
      return isLasting || (isForbidden && !listed) ? { failure: `${messageOf(failure.error)}${advice}` } : undefined
    }
    return listed ? [...items.keys()].sort().flatMap((key) => items.get(key) || []) : undefined
  }

  async stop(): Promise<void> {
    const informer = this.#informer
    this.#informer = undefined
    clearTimeout(this.#timer)
    await informer?.stop()
  }

  #start(): void {
    const { cluster, negotiator, timings } = this.context
    const { endpoint, path, query, needsContent } = this.terms
    let [held, arriving] = [0, 0]
    this.#informer = new Informer(cluster.client, {
      path,
      query,
      timings,
      metadataOnly: !needsContent,
      keyOf: ({ metadata }) => `${metadata.namespace}/${metadata.name}`,
      keep: (object) => {
        if (object.metadata.deletionTimestamp) return ''
        // The items of a list of a built-in kind do not say what they are.
        const json = needsContent
          ? scriptInput({ ...object, apiVersion: endpoint.apiVersion, kind: endpoint.kind })
          : '{}'
        if ((arriving += json.length) > limits.classifiedBytes) this.#overflow()
        return json
      },
      onChange: (next = '', previous = '') => {
        arriving = 0
        if ((held += next.length - previous.length) > limits.classifiedBytes) this.#overflow()
        if (next !== previous) this.onChange()
      },
      onListed: this.onChange,
      onHealth: (failure) => {
        arriving = 0
        if (hasCode(failure, 404)) negotiator.lookAgain()
        this.onChange()
      },
    })
  }

  #overflow(): void {
    if (!this.#informer) return
    void this.stop()
    this.#timer = setTimeout(() => this.#start(), OVERFLOW_PAUSE_MS)
    this.onChange()
  }
}
