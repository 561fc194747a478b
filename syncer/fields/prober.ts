import type { Shape } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { formatPath } from '../../src/runtime/body-limits.js'
import { hasCode } from '../../src/runtime/client.js'
import { ApiError } from '../../src/runtime/errors.js'
import { clone } from '../../src/runtime/json.js'
import type { Address, Cluster } from '../cluster/cluster.js'
import { kindKey } from '../negotiation/openapi.js'
import { compare, patternsIn } from './loss.js'
import { at, put, undeclaredFields, type Steps } from './paths.js'

export interface Candidate {
  address: Address
  object: KubeObject
  /** The cluster's. */
  shape?: Shape
  defaulted: readonly string[]
}

export interface Finding {
  /** Without the fields that the cluster would refuse or lose. */
  object: KubeObject
  lostFields: string[]
}

/** Bounds the memory that objects with free-form keys can take. */
const MOST_PATTERNS = 10_000

/** Finds out by dry run which fields a cluster keeps, and remembers those until the API server changes. */
export class FieldProber {
  readonly #surviving = new Map<string, Set<string>>()
  #epoch = 0

  constructor(private readonly cluster: Pick<Cluster, 'apply' | 'epoch'>) {}

  /** Throws the cluster's refusal, if it has any other objection. */
  async check(candidate: Candidate): Promise<Finding> {
    const { address, object, shape, defaulted } = candidate
    const surviving = this.#survivingOf(address)
    const patterns = [...patternsIn(object, shape)]
    if (patterns.every((pattern) => surviving.has(pattern))) return { object, lostFields: [] }

    const accepted = clone(object)
    const { lost, zeros, unproven } = compare(object, await this.#dryRun(address, accepted), shape, defaulted)
    if (zeros.length > 0) lost.push(...(await this.#lostAmong(zeros, candidate)))
    if (surviving.size > MOST_PATTERNS) surviving.clear()
    for (const pattern of patterns) if (!unproven.has(pattern)) surviving.add(pattern)
    for (const steps of lost) put(accepted, steps, undefined)
    return { object: accepted, lostFields: lost.map(formatPath) }
  }

  #survivingOf({ endpoint }: Address): Set<string> {
    if (this.#epoch !== this.cluster.epoch) this.#surviving.clear()
    this.#epoch = this.cluster.epoch
    const surviving = this.#surviving.get(kindKey(endpoint)) ?? new Set<string>()
    this.#surviving.set(kindKey(endpoint), surviving)
    return surviving
  }

  /** Takes out of `object` what the cluster calls undeclared, until it accepts the rest. */
  async #dryRun(address: Address, object: KubeObject): Promise<KubeObject> {
    for (;;) {
      try {
        return await this.cluster.apply(address, object, 'All')
      } catch (error) {
        const undeclared = error instanceof ApiError ? undeclaredFields(error.message, object) : []
        if (undeclared.length === 0) throw error
        for (const steps of undeclared) put(object, steps, undefined)
      }
    }
  }

  /** A zero that the cluster merely leaves out comes back once it is 1 or true. One that it does not know stays away. */
  async #lostAmong(zeros: Steps[], { address, object }: Candidate): Promise<Steps[]> {
    const raised = clone(object)
    for (const steps of zeros) put(raised, steps, at(object, steps) === 0 ? 1 : true)
    try {
      const { lost } = compare(raised, await this.#dryRun(address, clone(raised)), undefined, [])
      return zeros.filter((zero) => lost.some((steps) => steps.every((step, i) => zero[i] === step)))
    } catch (error) {
      // To object to the other value, the cluster has to know the field.
      if (hasCode(error, 400, 403, 422)) return []
      throw error
    }
  }
}
