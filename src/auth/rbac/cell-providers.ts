/** `patch` on `synctargets/cells`, with cell types as resource names, allows writes that change those types alone. */
import type { KubeObject } from '../../../apis/meta.js'
import { syncTargets, type SyncTarget } from '../../../apis/workload/sync-target.js'
import type { ResourceRight } from '../../registry/authority.js'
import type { ObjectRequest } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { getOwn, isObject, jsonEqual } from '../../runtime/json.js'
import type { Session } from '../session.js'
import { ruleAllows } from './rules.js'

const { group, plural: resource } = syncTargets
const CELL_FIELD = /^f:spec\/f:cells\/f:(.*)$/
const AROUND_CELLS = /^f:spec(\/f:cells)?(\/\.)?$/

const rightTo = (type?: string) => ({ verb: 'patch', group, resource, subresource: 'cells', name: type })

/** Whether the request reads or changes one SyncTarget. */
export const isOnTarget = (right: ResourceRight): boolean =>
  right.resource === resource &&
  right.group === group &&
  Boolean(right.name) &&
  !right.subresource &&
  ['get', 'patch', 'update'].includes(right.verb)

/** Whether such a request is by someone whose only way to the target is the right to some of its cells. */
export async function isByCellProvider(session: Session, cluster: string, right: ResourceRight) {
  const { user, authorizer, credential } = session
  if (credential.permits?.(right) === false || (await authorizer.allows(user, cluster, right))) return false
  const rules = (await authorizer.grantsOf(user, cluster)).flatMap((grant) => grant.rules ?? [])
  return rules.some((rule) => ruleAllows(rule, rightTo(rule.resourceNames?.[0])))
}

function leavesOf(fields: unknown, path: string[] = []): string[] {
  const below = Object.entries(isObject(fields) ? fields : {})
  return below.length > 0 ? below.flatMap(([key, value]) => leavesOf(value, [...path, key])) : [path.join('/')]
}

/** The fields that gain or lose a manager. Whoever decides that decides what the next apply removes. */
function reassigned(next: KubeObject, old: KubeObject): string[] {
  const claims = ({ metadata: { managedFields = [] } }: KubeObject) =>
    new Map(
      managedFields.flatMap(({ manager, operation, subresource, fieldsV1 }) =>
        leavesOf(fieldsV1).map((path) => [JSON.stringify([manager, operation, subresource, path]), path] as const),
      ),
    )
  const [now, then] = [claims(next), claims(old)]
  return [...now, ...then].filter(([claim]) => now.has(claim) !== then.has(claim)).map(([, path]) => path)
}

const withoutCells = ({ metadata, spec, ...rest }: SyncTarget) => ({
  ...rest,
  metadata: { ...metadata, generation: undefined, managedFields: undefined },
  spec: { ...spec, cells: undefined },
})

export const permitCellsOnly =
  (session: Session, cluster: string): ObjectRequest['permit'] =>
  async (object, stored) => {
    const { name } = object.metadata
    if (!stored) throw errors.notFound({ group, resource, name })
    const [next, old] = [object as SyncTarget, stored as SyncTarget]
    const moved = reassigned(next, old).filter((path) => path && !AROUND_CELLS.test(path))
    if (!jsonEqual(withoutCells(next), withoutCells(old)) || moved.some((path) => !CELL_FIELD.test(path))) {
      const why = `User ${JSON.stringify(session.user.name)} may change only spec.cells; with kubectl apply, use --server-side`
      throw errors.forbidden({ group, resource, name }, why)
    }
    const changed = Object.keys({ ...old.spec.cells, ...next.spec.cells }).filter(
      (type) => getOwn(old.spec.cells, type) !== getOwn(next.spec.cells, type),
    )
    for (const type of new Set([...changed, ...moved.map((path) => path.replace(CELL_FIELD, '$1'))])) {
      await session.require(cluster, rightTo(type))
    }
  }
