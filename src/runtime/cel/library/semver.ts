import { fail } from '../errors.js'
import { Boxed, compare } from '../values.js'
import { forEach, orderingMethods, type Library } from './library.js'

/** Major, minor and patch, followed by the identifiers of a pre-release. Build metadata counts for nothing. */
type Version = Boxed<(bigint | string)[]>

const RELEASE_PARTS = ['major', 'minor', 'patch']
const SYNTAX = /^(\d+\.\d+\.\d+)(?:-([\w.-]+))?(?:\+[\da-z-]+(?:\.[\da-z-]+)*)?$/i
const LONGEST = 1024

/** Accepts a leading `v`, leading zeros, and a missing minor or patch. */
function normalized(text: string): string {
  const [, release = '', rest = ''] = /^v?([\d.]*)(.*)$/s.exec(text) ?? []
  const parts = release.split('.').map((part) => part.replace(/^0+(?=\d)/, ''))
  while (parts.length < RELEASE_PARTS.length && rest === '') parts.push('0')
  return parts.join('.') + rest
}

function parse(text: string, normalize = false): Version | undefined {
  const [, release, preRelease] = (text.length <= LONGEST && SYNTAX.exec(normalize ? normalized(text) : text)) || []
  const parts = `${release}${preRelease ? `.${preRelease}` : ''}`.split('.')
  if (!release || parts.some((part) => /^(0\d+)?$|_/.test(part))) return undefined
  return new Boxed(
    'semver',
    parts.map((part) => (/^\d+$/.test(part) ? BigInt(part) : part)),
  )
}

function precedence({ value: a }: Version, { value: b }: Version): number {
  const at = a.findIndex((part, i) => i < b.length && part !== b[i])
  if (at >= 0) return typeof a[at] === typeof b[at] ? compare(a[at], b[at]) : typeof a[at] === 'bigint' ? -1 : 1
  // A release comes after its pre-releases; among those, the longer comes later.
  return Math.min(a.length, b.length) === RELEASE_PARTS.length ? b.length - a.length : a.length - b.length
}

export const semver: Library = {
  ...forEach(['string', 'string, bool'], (params) => ({
    [`semver(${params}): semver`]: (text: string, normalize?: boolean) =>
      parse(text, normalize) ?? fail(`${JSON.stringify(text)} is not a semantic version`),
    [`isSemver(${params}): bool`]: (text: string, normalize?: boolean) => parse(text, normalize) !== undefined,
  })),
  ...forEach(RELEASE_PARTS, (name) => ({
    [`.${name}(semver): int`]: ({ value }: Version) => value[RELEASE_PARTS.indexOf(name)] ?? 0n,
  })),
  ...orderingMethods('semver', precedence),
}
