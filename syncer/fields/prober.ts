import type { FieldFinding, Shape } from '../../apis/cellplane/syncer-protocol.js'
import type { KubeObject } from '../../apis/meta.js'
import { formatPath } from '../../src/runtime/body-limits.js'
import { hasCode } from '../../src/runtime/client.js'
import { ApiError } from '../../src/runtime/errors.js'
import { clone } from '../../src/runtime/json.js'
import type { Address, Cluster } from '../cluster/cluster.js'
import type { Endpoint } from '../negotiation/discovery.js'
import { kindKey } from '../negotiation/openapi.js'
import { compare, patternOf, patternsIn } from './loss.js'
import { at, put, undeclaredFields, type Steps } from './paths.js'

interface Candidate {
  address: Address
  object: KubeObject
  /** The cluster's. */
  shape?: Shape
  defaulted: readonly string[]
}

interface Finding {
  /** Without the fields that the cluster would refuse or lose. */
  object: KubeObject
  lostFields: string[]
}

/** Bounds the memory that objects with free-form keys can take. */
const MOST_PATTERNS = 10_000
const MOST_REPORTED = 1000
const LONGEST_REPORTED = 300

/** The patterns of one kind's fields. */
interface Knowledge {
  surviving: Set<string>
  dropped: Set<string>
}

const reportable = (patterns: Set<string>) =>
  [...patterns].filter(({ length }) => length <= LONGEST_REPORTED).slice(0, MOST_REPORTED)

/** Finds out by dry run which fields a cluster keeps, and remembers those until the API server changes. */
export class FieldProber {
  readonly #known = new Map<string, Knowledge>()
  #epoch = 0

  constructor(
    private readonly cluster: Pick<Cluster, 'apply' | 'epoch'>,
    private readonly onLearned?: () => void,
  ) {}

  /** Undefined if nothing is known about the kind. */
  findingsOn(endpoint: Endpoint): Pick<FieldFinding, 'droppedFields' | 'verifiedFields'> | undefined {
    const { surviving, dropped } = this.#knowledgeOf(endpoint)
    if (surviving.size + dropped.size === 0) return undefined
    return { droppedFields: reportable(dropped), verifiedFields: reportable(surviving) }
  }

  /** Throws the cluster's refusal, if it has any other objection. */
  async check(candidate: Candidate): Promise<Finding> {
    const { address, object, shape, defaulted } = candidate
    const { surviving, dropped } = this.#knowledgeOf(address.endpoint)
    const patterns = [...patternsIn(object, shape)]
    if (patterns.every((pattern) => surviving.has(pattern))) return { object, lostFields: [] }

    const accepted = clone(object)
    const { lost, zeros, unproven } = compare(object, await this.#dryRun(address, accepted), shape, defaulted)
    if (zeros.length > 0) lost.push(...(await this.#lostAmong(zeros, candidate)))
    for (const known of [surviving, dropped]) if (known.size > MOST_PATTERNS) known.clear()
    for (const pattern of patterns) if (!unproven.has(pattern)) surviving.add(pattern)
    for (const steps of lost) {
      put(accepted, steps, undefined)
      dropped.add(patternOf(steps))
    }
    this.onLearned?.()
    return { object: accepted, lostFields: lost.map(formatPath) }
  }

  #knowledgeOf(endpoint: Endpoint): Knowledge {
    if (this.#epoch !== this.cluster.epoch) this.#known.clear()
    this.#epoch = this.cluster.epoch
    const knowledge = this.#known.get(kindKey(endpoint)) ?? { surviving: new Set(), dropped: new Set() }
    this.#known.set(kindKey(endpoint), knowledge)
    return knowledge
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
