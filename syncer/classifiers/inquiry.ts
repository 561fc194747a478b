import type { Constraints, Finding } from '../../apis/lib/questions.js'
import { apiVersionOf } from '../../apis/meta.js'
import { limits } from '../../src/runtime/limits.js'
import { Evaluator } from '../../src/runtime/lua/evaluator.js'
import type { Group } from '../../src/runtime/lua/job.js'
import { selectsSecrets, testsContent, TOO_MANY_BYTES } from '../../src/runtime/resource-selectors.js'
import { meets, parseVersion } from '../../src/runtime/version-constraints.js'
import type { SideJobContext } from '../side-job.js'
import { Selection, termsOf } from './selection.js'

const FIELD = 'spec.deployedResourceConstraint'

const COMPARISONS = {
  Equal: meets['='],
  NotEqual: meets['!='],
  GreaterThan: meets['>'],
  GreaterThanOrEqualTo: meets['>='],
  LessThan: meets['<'],
  LessThanOrEqualTo: meets['<='],
}

/** A vendor's suffix, as in `v1.30.2-eks-1`, does not count. */
export function judgeVersion(
  gitVersion: string,
  constraints: Constraints['kubernetesVersionConstraints'] = [],
): Finding {
  const release = parseVersion(gitVersion)?.release
  if (!release && constraints.length > 0) return { failure: `the cluster's version ${gitVersion} cannot be compared` }
  const match = constraints.every(({ version, comparison }) => {
    const bound = parseVersion(version)
    return release && bound && COMPARISONS[comparison]({ release }, bound)
  })
  return { match }
}

type Resources = NonNullable<Constraints['deployedResourceConstraint']>

/** Holds the cluster against one Classifier's constraints. */
export class Inquiry {
  /** When to look again although nothing has changed, on the clock of `performance.now()`. */
  retryAt = Infinity
  readonly #evaluator = new Evaluator()
  /** By their terms. */
  readonly #selections = new Map<string, Selection>()

  constructor(
    private readonly context: SideJobContext,
    private readonly constraints: Constraints,
    private readonly onChange: () => void,
  ) {}

  /** Undefined while too little is known of the cluster. */
  async find(): Promise<Finding | undefined> {
    const { cluster, negotiator } = this.context
    const { kubernetesVersionConstraints, deployedResourceConstraint: resources } = this.constraints
    this.retryAt = Infinity
    if (negotiator.version === undefined) return undefined
    await cluster.confirmIdentity()
    const ofVersion = judgeVersion(negotiator.version, kubernetesVersionConstraints)
    if (ofVersion.match && resources) return this.#judgeResources(resources)
    await this.stop()
    return ofVersion
  }

  async stop(kept: ReadonlySet<string> = new Set()): Promise<void> {
    const unwanted = [...this.#selections].filter(([key]) => !kept.has(key))
    for (const [key] of unwanted) this.#selections.delete(key)
    await Promise.all(unwanted.map(([, selection]) => selection.stop()))
  }

  /** For each selector, what its Selection gives. A kind that the cluster lacks has no objects. */
  #read({ resourceSelectors, aggregatedClassification }: Resources) {
    const wanted = new Set<string>()
    const readings = resourceSelectors.map((selector) => {
      const endpoint = this.context.negotiator.endpointOfKind(
        apiVersionOf(selector.group, selector.version),
        selector.kind,
      )
      if (typeof endpoint !== 'object') return endpoint && []
      const terms = termsOf(endpoint, selector, Boolean(aggregatedClassification) || testsContent(selector))
      const key = JSON.stringify(terms)
      const selection = this.#selections.get(key) ?? new Selection(this.context, terms, this.onChange)
      this.#selections.set(key, selection)
      wanted.add(key)
      return selection.read()
    })
    void this.stop(wanted)
    return readings
  }

  async #judgeResources(resources: Resources): Promise<Finding | undefined> {
    const { resourceSelectors, aggregatedClassification: source } = resources
    const readings = this.#read(resources)
    const groups: Group[] = []
    for (const [i, { evaluate, evaluateCEL }] of resourceSelectors.entries()) {
      const [field, objects] = [`${FIELD}.resourceSelectors[${i}]`, readings[i]]
      if (!Array.isArray(objects)) return objects && { failure: `${field}: ${objects.failure}` }
      groups.push({ field, objects, evaluate, evaluateCEL })
    }
    const bytes = groups.flatMap(({ objects }) => objects).reduce((sum, json) => sum + json.length, 0)
    if (bytes > limits.classifiedBytes) return { failure: TOO_MANY_BYTES }
    const script = source
      ? ({ source, field: `${FIELD}.aggregatedClassification`, gives: 'matching' } as const)
      : undefined
    const { outcome, retryAt } = await this.#evaluator.run({
      groups,
      script,
      isSecret: resourceSelectors.some(selectsSecrets),
    })
    this.retryAt = retryAt
    return outcome.failure === undefined ? { match: outcome.result === true } : { failure: outcome.failure }
  }
}
