/** Parsers for the values of flags and arguments. Commander puts the flag and the value before their messages. */
import { InvalidArgumentError } from 'commander'
import type { GroupResource, LabelSelector } from '../../apis/meta.js'
import { messageOf } from '../runtime/errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../runtime/names.js'
import { parseLabelSelector } from '../runtime/selectors.js'

export type Pair = [key: string, value: string]

export type { Address } from '../runtime/command-line/address.js'

const expected = (what: string) => new InvalidArgumentError(`Expected ${what}.`)

/** For a flag that may be given several times. */
export const repeated =
  <T>(parse: (text: string) => T) =>
  (text: string, earlier: T[] = []): T[] => [...earlier, parse(text)]

/** `form` shows how it is written. The value may be empty only if `mayBeEmpty`. */
export function pair(form: string, { mayBeEmpty = false } = {}) {
  return (text: string): Pair => {
    const at = text.indexOf('=')
    if (at < 1 || (at === text.length - 1 && !mayBeEmpty)) throw expected(form)
    return [text.slice(0, at), text.slice(at + 1)]
  }
}

/** For a KEY=VALUE flag that may be given once for each key. */
export function distinct(parse: (text: string) => Pair) {
  return (text: string, earlier: Pair[] = []): Pair[] => {
    const next = parse(text)
    if (earlier.some(([key]) => key === next[0])) throw new InvalidArgumentError(`"${next[0]}" is given twice.`)
    return [...earlier, next]
  }
}

export const cell = pair('TYPE=ID, such as network=vpc-1')

export function cellType(text: string): string {
  if (!text || text.includes('=')) throw expected('the type alone, such as network')
  return text
}

export function externalUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`) {
    throw expected('https://HOST[:PORT] with no path, such as https://hub.example.com:6443')
  }
  return url.origin
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** As kubectl takes it, and in days too. Gives milliseconds. A bare number is in seconds. */
export function duration(text: string): number {
  if (/^\d+$/.test(text)) return Number(text) * 1000
  const terms = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h|d)/gy)]
  if (!text || terms.map(([term]) => term).join('') !== text) throw expected('a time such as 30s, 2m or 1m30s')
  return terms.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0)
}

/** Within the bounds that Kubernetes sets for a ServiceAccount's token. */
export function tokenLifetime(text: string): number {
  const ms = duration(text)
  if (ms < 600_000 || ms > 2 ** 32 * 1000)
    throw expected('a time of at least 10m and at most 136 years, such as 8h or 30d')
  return ms
}

export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    if (!/^\d{1,9}$/.test(text) || Number(text) < least) throw expected(`a whole number from ${least} up`)
    return Number(text)
  }

export function userName(text: string): string {
  if (text.length <= 63 && dnsSubdomainProblems(text).length === 0) return text
  throw expected('up to 63 lower-case letters, digits, dots and hyphens, such as ada or argo-cd')
}

/** Named as its CustomResourceDefinition is. */
export function customResource(text: string): GroupResource {
  const [resource = '', ...labels] = text.split('.')
  const group = labels.join('.')
  if (labels.length > 1 && [...dnsLabelProblems(resource), ...dnsSubdomainProblems(group)].length === 0)
    return { group, resource }
  throw expected('the name of a CustomResourceDefinition, such as certificates.cert-manager.io')
}

export function image(text: string): string {
  if (!/^\w[\w.:/@[\]-]*$/.test(text)) throw expected('an image such as registry.example.com/cellplane:0.1')
  return text
}

export function targetCount(text: string): number | 'All' {
  if (text.toLowerCase() === 'all') return 'All'
  if (!/^[1-9]\d{0,8}$/.test(text)) throw expected('a number from 1 up, or All')
  return Number(text)
}

export function selector(text: string): LabelSelector {
  try {
    return parseLabelSelector(text)
  } catch (error) {
    throw expected(`a label selector such as tier=web (${messageOf(error)})`)
  }
}

export function nonEmpty(text: string): string {
  if (!text) throw expected('a value that is not empty')
  return text
}

export function kindAndName(text: string): Pair {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? []
  if (!kind || !name) throw expected('KIND/NAME, such as deployment/web')
  return [kind, name]
}
