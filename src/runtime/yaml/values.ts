import { isAlias, isMap, isScalar, isSeq, type Alias, type ParsedNode, type Scalar, type YAMLMap } from 'yaml'
import { formatPath, MOST_DUPLICATES, tooDeep } from '../body-limits.js'
import { errors, type ApiError } from '../errors.js'
import { isObject, setOwn, type JsonObject } from '../json.js'
import { limits } from '../limits.js'
import { plainScalar } from './scalars.js'

export interface YamlDocument {
  value: unknown
  /** The paths of keys that were given more than once. The last value counts. */
  duplicates: string[]
}

/** Makes the error for a problem at an offset in the text. */
export type ProblemAt = (offset: number, problem: string) => ApiError

const TAG_PREFIX = 'tag:yaml.org,2002:'
const TAGGED_TYPES = new Map([
  [`${TAG_PREFIX}int`, 'number'],
  [`${TAG_PREFIX}float`, 'number'],
  [`${TAG_PREFIX}bool`, 'boolean'],
  [`${TAG_PREFIX}null`, 'object'],
])

/** Turns the documents of one text into JSON values, in time that is linear in what comes out. */
export class ValueBuilder {
  private readonly anchors = new Map<string, unknown>()
  private readonly path: (string | number)[] = []
  private duplicates: string[] = []
  private bytes = 0
  private expanded = false

  constructor(private readonly problemAt: ProblemAt) {}

  document(root: ParsedNode | null): YamlDocument {
    this.anchors.clear()
    this.duplicates = []
    const value = this.build(root)
    return { value, duplicates: [...new Set(this.duplicates)] }
  }

  private build(node: ParsedNode | null): unknown {
    if (node === null) return null
    if (isAlias(node)) return this.expand(node)
    const value = isScalar(node) ? this.scalar(node) : isMap(node) ? this.mapping(node) : this.sequence(node)
    this.charge(value, this.path.length)
    if (node.anchor) this.anchors.set(node.anchor, value)
    return value
  }

  private under(step: string | number, node: ParsedNode | null): unknown {
    this.path.push(step)
    const value = this.build(node)
    this.path.pop()
    return value
  }

  private scalar({ source, tag, type, range }: Scalar.Parsed): unknown {
    if (tag === `${TAG_PREFIX}binary`) return Buffer.from(source, 'base64').toString()
    if (/\p{Surrogate}/u.test(source)) throw this.problemAt(range[0], 'found invalid Unicode character escape code')
    const taggedType = TAGGED_TYPES.get(tag ?? '')
    if (!taggedType && (tag || type !== 'PLAIN')) return source
    const value = plainScalar(source)
    if (taggedType && typeof value !== taggedType) throw this.problemAt(range[0], 'the value does not fit its tag')
    if (typeof value === 'number' && !Number.isFinite(value))
      throw this.problemAt(range[0], `unsupported value: ${value}`)
    return value
  }

  private sequence(node: ParsedNode): unknown[] {
    return isSeq<ParsedNode>(node) ? node.items.map((item, index) => this.under(index, item)) : []
  }

  private mapping(node: YAMLMap.Parsed): JsonObject {
    const object: JsonObject = {}
    const seen = new Set<string>()
    for (const { key, value } of node.items) {
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<') {
        this.merge(object, this.build(value), key.range[0])
        continue
      }
      const name = this.keyName(key, node)
      if (seen.has(name) && this.duplicates.length < MOST_DUPLICATES)
        this.duplicates.push(formatPath([...this.path, name]))
      seen.add(name)
      setOwn(object, name, this.under(name, value))
    }
    return object
  }

  private keyName(key: ParsedNode | null, parent: ParsedNode): string {
    const name = this.build(key)
    if (typeof name === 'string' || typeof name === 'number' || typeof name === 'boolean') return String(name)
    throw this.problemAt(
      (key ?? parent).range[0],
      'a key must be text; is a template left unfilled, or a quote missing?',
    )
  }

  /** As in kubectl, a merge replaces the keys above it, and the first of several merged mappings wins. */
  private merge(target: JsonObject, merged: unknown, offset: number): void {
    const sources: unknown[] = Array.isArray(merged) ? merged.toReversed() : [merged]
    for (const source of sources) {
      if (!isObject(source)) throw this.problemAt(offset, 'map merge requires map or sequence of maps as the value')
      for (const key of Object.keys(source)) setOwn(target, key, source[key])
    }
  }

  private expand({ source, range }: Alias.Parsed): unknown {
    if (!this.anchors.has(source))
      throw this.problemAt(range[0], 'an alias names no finished anchor; quote a value that starts with *')
    this.expanded = true
    return this.copy(this.anchors.get(source), this.path.length)
  }

  private copy(value: unknown, depth: number): unknown {
    this.charge(value, depth)
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1))
    if (!isObject(value)) return value
    const copy: JsonObject = {}
    for (const key of Object.keys(value)) {
      this.charge(key, depth)
      setOwn(copy, key, this.copy(value[key], depth + 1))
    }
    return copy
  }

  /** Counts a value, without its members, at about its length in JSON. */
  private charge(value: unknown, depth: number): void {
    if (typeof value === 'object' && value !== null && depth >= limits.nestingLevels) throw tooDeep()
    this.bytes += typeof value === 'string' ? value.length + 3 : 3
    if (this.expanded && this.bytes > limits.expandedYamlBytes) {
      throw errors.badRequest(`yaml: aliases expand beyond the limit of ${limits.expandedYamlBytes / 2 ** 20} MiB`)
    }
  }
}
