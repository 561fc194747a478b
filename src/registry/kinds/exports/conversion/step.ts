import type { ConversionRule, VersionConversion } from '../../../../../apis/apis/api-conversion.js'
import type { KubeObject } from '../../../../../apis/meta.js'
import { CelError } from '../../../../runtime/cel/index.js'
import { errors } from '../../../../runtime/errors.js'
import { clone, isObject, valueAt } from '../../../../runtime/json.js'
import { limits } from '../../../../runtime/limits.js'
import type { KindVersion } from '../../../kind.js'
import { pruneUnknown } from '../../../structural/index.js'
import { isWithin, keysOf, plainPath, setAt } from './paths.js'
import { preservedFor, preserveFor, type Preserved } from './preserved.js'
import { fieldIn, transformOf, type Transform } from './rules.js'

/** A transformation that picks fields from an object, as in `self.first`, has read only those that it names. */
function readsAllOf({ field, transformation }: ConversionRule, path: string, value: unknown): boolean {
  const source = plainPath(field)
  if (!isWithin(path, source)) return false
  const words = transformation?.split(/\W+/)
  if (!words || !/\bself\.\??\w+\b(?!\()/.test(transformation ?? '')) return true
  return path === source ? !isObject(value) : words.includes(path.slice(source.length).split(/\W+/)[1] ?? '')
}

/** The conversion from one version to another, by the rules for that direction, if there are any. */
export class Step {
  readonly #rules: readonly ConversionRule[]
  readonly #preserve: readonly string[]
  readonly #transforms = new Map<ConversionRule, Transform>()

  constructor(
    private readonly from: KindVersion,
    private readonly to: KindVersion,
    conversion?: VersionConversion,
  ) {
    this.#rules = conversion?.rules ?? []
    this.#preserve = conversion?.preserve?.map(plainPath) ?? []
  }

  /** Alters the object, and gives the paths of what it now has no field for. Throws an ApiError if a rule fails. */
  convert(object: KubeObject): string[] {
    const deadline = performance.now() + limits.celRulesPerObjectMs
    const results = this.#rules.map((rule) => this.#resultOf(rule, object, deadline))
    const kept: Preserved = this.#preserve.flatMap((path) => {
      const value = valueAt(object, keysOf(path))
      return value === undefined ? [] : [[path, clone(value)]]
    })
    const original = clone({ ...object, metadata: undefined })
    const dropped = pruneUnknown(object, this.to.schema())
    const lost = dropped.flatMap((path) => this.#unreadParts(path, valueAt(original, keysOf(path))))
    this.#rules.forEach(({ destination }, i) => setAt(object, keysOf(destination), results[i]))
    for (const [path, value] of preservedFor(object, this.to.name)) {
      if (typeof fieldIn(this.to, path) !== 'string') setAt(object, keysOf(path), value)
    }
    preserveFor(object, this.to.name, [])
    preserveFor(object, this.from.name, kept)
    return [...lost, ...pruneUnknown(object, this.to.schema())]
  }

  /** What no rule has taken elsewhere, of a value that was dropped from its place. */
  #unreadParts(path: string, value: unknown): string[] {
    const readers = this.#rules.filter(
      ({ field }) => isWithin(path, plainPath(field)) || isWithin(plainPath(field), path),
    )
    if (readers.length === 0) return [path]
    if (readers.some((rule) => readsAllOf(rule, path, value))) return []
    if (!isObject(value)) return [path]
    return Object.entries(value).flatMap(([key, member]) => this.#unreadParts(`${path}.${key}`, member))
  }

  #resultOf(rule: ConversionRule, object: KubeObject, deadline: number): unknown {
    const value = valueAt(object, keysOf(rule.field))
    if (value === undefined || value === null) return undefined
    const failure = (why: string) =>
      errors.unprocessable(`cannot convert ${rule.field} from ${this.from.name} to ${this.to.name}: ${why}`)
    if (performance.now() > deadline)
      throw failure(`the rules exceed the limit of ${limits.celRulesPerObjectMs} ms an object`)
    try {
      const transform = this.#transforms.get(rule) ?? transformOf(rule, this.from, this.to)
      this.#transforms.set(rule, transform)
      return transform(value)
    } catch (error) {
      throw error instanceof CelError ? failure(error.message) : error
    }
  }
}
