import { errors } from '../../runtime/errors.js'
import { excerpt } from '../../runtime/excerpt.js'
import { limits } from '../../runtime/limits.js'
import { pathsIn } from './fields-v1.js'
import { ownerId, type Owner } from './owners.js'

/** Refuses an apply that would take fields from others. Each owner is given with just the fields that it would lose. */
export function refuseConflicts(losers: readonly Owner[]): void {
  const conflicts = losers
    .map((owner) => ({ id: ownerId(owner), owner: excerpt(describe(owner)), paths: pathsIn(owner.fields) }))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .flatMap(({ id, owner, paths }) => paths.map((path) => ({ id, owner, path })))
  const listed = conflicts.slice(0, limits.faultsReported).map((one) => ({ ...one, path: excerpt(one.path) }))
  const [first] = listed
  if (!first) return
  const lines = listed.flatMap(({ id, owner, path }, index) => [
    ...(id === listed[index - 1]?.id ? [] : [`conflicts with ${owner}:`]),
    `- ${path}`,
  ])
  const summary =
    conflicts.length === 1
      ? `1 conflict: conflict with ${first.owner}: ${first.path}`
      : `${conflicts.length} conflicts: ${lines.join('\n')}`
  throw errors.applyConflict(
    `Apply failed with ${summary}`,
    listed.map(({ owner, path }) => ({
      reason: 'FieldManagerConflict',
      message: `conflict with ${owner}`,
      field: path,
    })),
  )
}

function describe({ manager, operation, apiVersion, subresource }: Owner): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : ''
  return `${JSON.stringify(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`
}
