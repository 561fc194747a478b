/** The process in which scripts and CEL rules run. It ends when its parent does. */
import type { KubeObject } from '../../../apis/meta.js'
import { CelError, CelLimitError, celValueOf, compileCel, types, type Program } from '../cel/index.js'
import { messageOf } from '../errors.js'
import { isObject } from '../json.js'
import { limits } from '../limits.js'
import { Interpreter, LimitError, LuaError } from './interpreter.js'
import type { Group, Job, Outcome } from './job.js'

const LONGEST_MESSAGE = 1024

function matchingOf(result: unknown): boolean {
  const isEmpty = Array.isArray(result) && result.length === 0
  const matching = isObject(result) ? (result.matching ?? false) : isEmpty ? false : undefined
  if (typeof matching === 'boolean') return matching
  throw new Error('evaluate must return a table such as {matching = true}')
}

/** A rule that fails, as on a field that the object lacks, does not hold. */
function holds(rule: Program, object: KubeObject): boolean {
  try {
    return rule.evaluate({ resource: celValueOf(object, {}) }) === true
  } catch (error) {
    if (error instanceof CelLimitError) throw new LimitError(error.message)
    if (error instanceof CelError) return false
    throw error
  }
}

class Run {
  /** What is being worked on. */
  #place = ''
  readonly #deadline = performance.now() + limits.classificationMs

  constructor(
    private readonly lua: Interpreter,
    private readonly job: Job,
  ) {}

  outcome(): Outcome {
    try {
      try {
        return { result: this.#result() }
      } finally {
        this.lua.reset()
      }
    } catch (error) {
      const failure = `${this.#place}: ${this.#words(error)}`.slice(0, LONGEST_MESSAGE)
      return { failure, mayPass: error instanceof LimitError }
    }
  }

  #result(): unknown {
    const { groups, script } = this.job
    const passed = groups.map((group) => this.#filter(group))
    if (!script) return passed.every((objects) => objects.length > 0)
    this.#place = script.field
    const result = this.lua.evaluate({ source: script.source, input: passed.flat(), global: 'resources' })
    return script.gives === 'matching' ? matchingOf(result) : result
  }

  #filter({ field, objects, evaluate: source, evaluateCEL = [] }: Group): KubeObject[] {
    const rules = evaluateCEL.map(({ rule }) => compileCel(rule, { resource: types.dyn }))
    const passes = (object: KubeObject) => {
      const { namespace, name } = object.metadata
      this.#place = `${field}, on ${object.kind} ${namespace ? `${namespace}/` : ''}${name}`
      if (performance.now() > this.#deadline) {
        throw new LimitError(`the tests of all objects exceed the limit of ${limits.classificationMs / 1000} s`)
      }
      if (rules.some((rule) => holds(rule, object))) return true
      return source ? matchingOf(this.lua.evaluate({ source, input: object, global: 'obj' })) : rules.length === 0
    }
    return objects.map((json) => JSON.parse(json) as KubeObject).filter(passes)
  }

  #words(error: unknown): string {
    if (!(error instanceof LuaError)) return messageOf(error)
    const [prefix = '', line] = /^(?:script:(?:(\d{1,6}):)?|prelude:\d+:) /.exec(error.message) ?? []
    const words = this.job.isSecret
      ? 'the script failed; its words are withheld, as it reads Secrets'
      : error.message.slice(prefix.length)
    return line ? `line ${line}: ${words}` : words
  }
}

let lua: Interpreter | undefined

async function answer(job: Job): Promise<void> {
  if (!lua || lua.isBroken) lua = await Interpreter.start()
  const outcome = new Run(lua, job).outcome()
  if (process.connected) process.send?.(outcome)
}

process.on('message', (job: Job) => void answer(job))
