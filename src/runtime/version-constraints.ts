/**
 * Constraints on semantic versions, in Sprig's grammar, whose `!=` and commas npm's semver does not read. A part that a
 * constraint leaves out, or writes as `x` or `*`, may be anything.
 */

interface Version {
  /** Major, minor and patch, as far as they are given. */
  release: number[]
  preRelease?: string
}

const SYNTAX = /^v?((?:\d{1,15}|[x*])(?:\.(?:\d{1,15}|[x*])){0,2})(?:-([\w.-]{1,200}))?(?:\+[\w.-]{1,200})?$/i

export function parseVersion(text: string): Version | undefined {
  const [, release, preRelease] = SYNTAX.exec(text.trim()) ?? []
  if (release === undefined) return undefined
  const parts = release.split('.').map(Number)
  const wildcard = parts.findIndex(Number.isNaN)
  return { release: wildcard < 0 ? parts : parts.slice(0, wildcard), preRelease }
}

/** Negative if the version comes before all that the bound stands for, positive if after, and otherwise 0. */
function compare({ release, preRelease }: Version, bound: Version): number {
  const ofRelease = bound.release.map((part, i) => (release[i] ?? 0) - part).find(Boolean)
  if (ofRelease) return ofRelease
  if (bound.release.length < 3 || preRelease === bound.preRelease) return 0
  if (!preRelease || !bound.preRelease) return preRelease ? -1 : 1
  return preRelease.localeCompare(bound.preRelease, 'en', { numeric: true })
}

const isUpdateOf = (version: Version, bound: Version, fixedParts: number) =>
  compare(version, bound) >= 0 && compare(version, { release: bound.release.slice(0, fixedParts) }) === 0

export const meets = {
  '=': (version, bound) => compare(version, bound) === 0,
  '!=': (version, bound) => compare(version, bound) !== 0,
  '>': (version, bound) => compare(version, bound) > 0,
  '>=': (version, bound) => compare(version, bound) >= 0,
  '<': (version, bound) => compare(version, bound) < 0,
  '<=': (version, bound) => compare(version, bound) <= 0,
  '~': (version, bound) => isUpdateOf(version, bound, 2),
  '^': (version, bound) => isUpdateOf(version, bound, bound.release.findIndex(Boolean) + 1 || 3),
} satisfies Record<string, (version: Version, bound: Version) => boolean>

/** For constraints such as `>= 1.2, < 2 || ^3`. A pre-release meets only terms that name one. */
export function meetsConstraint(constraint: string, text: string): boolean {
  const version = parseVersion(text)
  if (!version) throw new Error('invalid semantic version')
  const alternatives = constraint.split('||').map((terms) =>
    terms
      .replace(/(\S+) - (\S+)/g, '>=$1 <=$2')
      .replace(/([=<>~^])\s+/g, '$1')
      .trim()
      .split(/[\s,]+/)
      .map((term) => {
        const [, operator = '=', rest = ''] = /^([!<>]=|[=<>~^])?(.*)$/.exec(term) ?? []
        const bound = parseVersion(rest)
        if (!bound) throw new Error('improper constraint')
        return (!version.preRelease || !!bound.preRelease) && meets[operator as keyof typeof meets](version, bound)
      }),
  )
  return alternatives.some((terms) => terms.every(Boolean))
}
