import { errors } from '../../runtime/errors.js'
import { isEmpty } from './field-set.js'
import { pathsIn } from './fields-v1.js'
import { ownerId, type Owner } from './owners.js'

/** Refuses an apply that would take fields from others. Each owner is given with just the fields that it would lose. */
export function refuseConflicts(losers: readonly Owner[]): void {
  const conflicts = losers
    .filter(({ fields }) => !isEmpty(fields))
    .map((owner) => ({ id: ownerId(owner), owner: describe(owner), paths: pathsIn(owner.fields) }))
    .sort((a, b) => (a.id < b.id ? -1 : 1))
  const causes = conflicts.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  )
  const [first] = causes
  if (!first) return
  const lines = conflicts.flatMap(({ owner, paths }) => [
    `conflicts with ${owner}:`,
    ...paths.map((path) => `- ${path}`),
  ])
  const summary =
    causes.length === 1
      ? `1 conflict: ${first.message}: ${first.field}`
      : `${causes.length} conflicts: ${lines.join('\n')}`
  throw errors.applyConflict(`Apply failed with ${summary}`, causes)
}

function describe({ manager, operation, apiVersion, subresource }: Owner): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : ''
  return `${JSON.stringify(manager)}${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`
}
