import type { Move, PreviewRequest } from '../../../apis/scheduling/placement.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import { logicalClusterKind } from '../../registry/kinds/own/workspace.js'
import type { LocalClient } from '../../registry/local-client.js'
import { logicalClusterAddress, pathOf } from '../../registry/workspaces.js'
import { errors } from '../../runtime/errors.js'
import { getOwn, isObject, jsonEqual } from '../../runtime/json.js'
import { poolOf, selects, tenancyOf } from './facts.js'
import { schedule, type Candidate } from './schedule.js'

function isPreviewRequest(body: unknown): body is PreviewRequest {
  const isCells = (cells: unknown) => isObject(cells) && Object.values(cells).every((id) => typeof id === 'string')
  return isObject(body) && isObject(body.cells) && Object.values(body.cells).every(isCells)
}

/** Which namespaces, of any workspace, would move if targets of the workspace `home` had other cells. */
export async function previewMoves(client: LocalClient, home: string, body: unknown): Promise<{ moves: Move[] }> {
  if (!isPreviewRequest(body)) throw errors.badRequest('the body must be {cells: {TARGET: {TYPE: ID}}}')
  const altered = ({ ref, target }: Candidate): Candidate => {
    const cells = getOwn(body.cells, ref.name) ?? target.spec.cells
    return { ref, target: { ...target, spec: { ...target.spec, cells } } }
  }

  const moves: Move[] = []
  for await (const { address, object: assignment } of client.scan(assignmentKind, {})) {
    const { cluster, namespace, name } = address
    const placement = await client.get(placementKind, { cluster, namespace: '', name })
    const object = await client.get(namespaceKind, { cluster, namespace: '', name: namespace })
    const workspace = await client.get(logicalClusterKind, logicalClusterAddress(cluster))
    if (!placement || !object || !workspace || !selects(placement, object)) continue
    const pool = await poolOf(client, cluster, placement)
    if (pool.cluster !== home) continue
    const tenancy = await tenancyOf(client, cluster, namespace, assignment)
    const from = assignment.status.targets
    const to = schedule(placement.spec, { ...pool, candidates: pool.candidates.map(altered) }, tenancy).targets
    if (!jsonEqual(from, to)) moves.push({ workspace: pathOf(workspace), namespace, placement: name, from, to })
  }
  return { moves }
}
