/** Pure: which export holds which resource name in a workspace. Whoever has a name keeps it. */
import type { ApiSource } from '../../../apis/apis/records.js'
import type { Kind } from '../../registry/kind.js'
import { kindNames, resourceNames } from '../../registry/kinds/apiextensions/definition.js'
import { isReservedGroup } from '../../registry/kinds/apiextensions/validation.js'
import { nameOfKind, type PublishedApi } from './published.js'
import { BIND_FORBIDDEN, type Problem } from './references.js'
import type { Want } from './wants.js'

export interface Hold {
  source: ApiSource
  kind: Kind
  /** Set where the definition is the one that its export has now. */
  api?: PublishedApi
}

export interface HoldFacts {
  wants: readonly Want[]
  /** By `<plural>.<group>`, as are the others. */
  holds: ReadonlyMap<string, Hold>
  /** The holds that have objects. */
  occupied: ReadonlySet<string>
  /** What the workspace's own CustomResourceDefinitions serve. */
  defined: readonly Kind[]
  /** By the id of a definition: why the workspace's objects cannot move on to it. */
  obstacles: ReadonlyMap<string, string>
}

export interface HoldPlan {
  holds: Map<string, Hold>
  /** What keeps each want from having just what its export offers. */
  problems: Map<Want, Problem[]>
}

export const isFrom = (source: ApiSource, want: Want): boolean =>
  source.cluster === want.cluster && source.export === want.name

const isOf = (source: ApiSource, want: Want) => isFrom(source, want) && source.binding === want.binding?.metadata.uid

function sharedName(a: Kind, b: Kind): string | undefined {
  if (a.group !== b.group) return undefined
  const shared = [resourceNames, kindNames].flatMap((namesOf) => namesOf(a).filter((name) => namesOf(b).includes(name)))
  return shared.find((name) => name !== undefined)
}

/** The hold as it goes on, if it does. Objects keep it served until its binding is deleted. */
function continued(name: string, { source, kind }: Hold, { wants, occupied, defined }: HoldFacts): Hold | undefined {
  if (defined.some((other) => nameOfKind(other) === name)) return undefined
  const owners = wants.filter((want) => isOf(source, want))
  const heirs = owners.length > 0 ? owners : wants.filter((want) => !want.binding && isFrom(source, want))
  const want = heirs.find(({ published }) => published) ?? heirs[0]
  const isWanted = want !== undefined && (want.published?.apis.has(name) ?? true)
  if (!isWanted && (!occupied.has(name) || (!want && source.binding))) return undefined
  const frozen = want ? (want.problem?.reason === BIND_FORBIDDEN ? want.problem.message : undefined) : source.frozen
  return { kind, source: { ...source, binding: want?.binding?.metadata.uid, frozen } }
}

function conflictOf(kind: Kind, want: Want, holds: HoldPlan['holds'], { defined, wants }: HoldFacts) {
  if (isReservedGroup(kind.group)) return `its group ${JSON.stringify(kind.group)} is served by the hub itself`
  for (const other of defined) {
    const shared = sharedName(kind, other)
    if (shared) return `the CustomResourceDefinition ${nameOfKind(other)} has the name "${shared}"`
  }
  for (const [name, { source, kind: other }] of holds) {
    const isOwn =
      name === nameOfKind(kind) && isFrom(source, want) && (!source.binding || !want.binding || isOf(source, want))
    const shared = isOwn ? undefined : sharedName(kind, other)
    if (!shared) continue
    const holder = source.binding && wants.find((candidate) => isOf(source, candidate))?.binding
    return `${holder ? `the APIBinding ${holder.metadata.name}` : `the imported ${name}`} has the name "${shared}"`
  }
  return undefined
}

function take(api: PublishedApi, want: Want, holds: HoldPlan['holds'], facts: HoldFacts): Problem | undefined {
  const { id, kind } = api
  const name = nameOfKind(kind)
  const conflict = conflictOf(kind, want, holds, facts)
  if (conflict) return { reason: 'NamingConflicts', message: `${name}: ${conflict}` }
  const obstacle = holds.has(name) && facts.obstacles.get(id)
  if (obstacle) return { reason: 'APIResourceSchemaInvalid', message: `${name}: ${obstacle}` }
  const source = {
    cluster: want.cluster ?? '',
    export: want.name,
    identityHash: kind.identity ?? '',
    definition: id,
    binding: want.binding?.metadata.uid ?? holds.get(name)?.source.binding,
  }
  holds.set(name, { source, kind, api })
  return undefined
}

function takeAll(want: Want, holds: HoldPlan['holds'], facts: HoldFacts): Problem[] {
  const { published } = want
  if (!published) return []
  const untaken = [...published.apis.values()].flatMap((api) =>
    typeof api === 'string'
      ? { reason: 'APIResourceSchemaInvalid', message: api }
      : (take(api, want, holds, facts) ?? []),
  )
  const dropped = [...holds].filter(([name, { source }]) => isOf(source, want) && !published.apis.has(name))
  const leftOver = dropped.map(([name]) => ({
    reason: 'ResourceWithdrawn',
    message: `${name}: no longer exported, and still served because it has objects`,
  }))
  return [...untaken, ...leftOver]
}

export function planHolds(facts: HoldFacts): HoldPlan {
  const holds: HoldPlan['holds'] = new Map()
  for (const [name, hold] of facts.holds) {
    const next = continued(name, hold, facts)
    if (next) holds.set(name, next)
  }
  return { holds, problems: new Map(facts.wants.map((want) => [want, takeAll(want, holds, facts)])) }
}
