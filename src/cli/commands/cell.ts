import { cells } from '../../../apis/cellplane/cell.js'
import { placements, type Move } from '../../../apis/scheduling/placement.js'
import { syncTargets, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { getOwn } from '../../runtime/json.js'
import { resourcePath } from '../../runtime/resource-path.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, unlessForbidden, type Result } from '../client-command.js'
import { cell, cellType, type Pair } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { asList, invocation, listed, section, table } from '../output.js'
import { getTarget } from '../targets.js'

async function list(hub: HubClient): Promise<Result> {
  const found = await hub.list(cells)
  const rows = found.map(({ spec, status: { targets, ready, allocatable } }) => [
    spec.type,
    spec.id,
    `${ready}/${targets.length}`,
    allocatable?.cpu ?? '-',
    allocatable?.memory ?? '-',
    listed(targets),
  ])
  const none = `No cells in ${hub.path}. To make one: ${invocation()} cell add TYPE=ID TARGET`
  const heading = ['TYPE', 'ID', 'READY', 'CPU', 'MEMORY', 'TARGETS']
  return { value: asList(found), lines: rows.length > 0 ? table([heading, ...rows]) : [none] }
}

async function previewMoves(hub: HubClient, targets: SyncTarget[]): Promise<Move[]> {
  const wanted = Object.fromEntries(targets.map(({ metadata, spec }) => [metadata.name, spec.cells ?? {}]))
  const path = resourcePath(placements, { name: '-', subresource: 'preview' })
  return (await hub.request<{ moves: Move[] }>('POST', path, { body: { cells: wanted } })).moves
}

function moveLines(moves: Move[] | undefined): string[] {
  if (!moves) return ['', 'You may make this change, but not see which namespaces it would move.']
  if (moves.length === 0) return ['', 'No namespace would move.']
  const rows = moves.map((move) => [move.workspace, move.namespace, move.placement, listed(move.from), listed(move.to)])
  return section(
    'These namespaces would move:',
    table([['WORKSPACE', 'NAMESPACE', 'PLACEMENT', 'FROM', 'TO'], ...rows]),
  )
}

/** Puts the targets in the cell `id` of this type or, with null, in none. */
async function setCell(
  hub: HubClient,
  type: string,
  id: string | null,
  names: string[],
  dryRun = false,
): Promise<Result> {
  const patch = (name: string, dryRun: boolean) =>
    hub.patch(syncTargets, name, { spec: { cells: { [type]: id } } }, { dryRun })
  const old = await Promise.all([...new Set(names)].map((name) => getTarget(hub, name)))
  // Tried on all first, so that a refusal changes none.
  const tried = await Promise.all(old.map(({ metadata }) => patch(metadata.name, true)))
  const changes = old.map(({ metadata, spec }) => ({
    target: metadata.name,
    type,
    from: getOwn(spec.cells, type) ?? null,
    to: id,
  }))
  const lines = changes.map(({ target, from, to }) => {
    const change = from === to ? `stays ${to ?? '<none>'}` : `${from ?? '<none>'} -> ${to ?? '<none>'}`
    return `${target}: ${type} ${change}${dryRun ? ' (dry run)' : ''}`
  })
  if (dryRun) {
    const moves = await unlessForbidden(previewMoves(hub, tried))
    return { value: { changes, moves }, lines: [...lines, ...moveLines(moves)] }
  }
  await Promise.all(changes.map(({ target }) => patch(target, false)))
  return { value: { changes }, lines }
}

export function addCell(program: CliCommand): void {
  const command = program
    .command('cell')
    .description('group targets into cells, such as networks or zones, which Placements obey')
    .examples('cell add network=vpc-1 edge-1 edge-2 --dry-run', 'cell remove network edge-2')
  const onTargets = (change: CliCommand) =>
    change
      .argument('<TARGET...>', 'the names of SyncTargets')
      .option('--dry-run', 'change nothing, and say which namespaces would move')
  type Flags = { dryRun?: boolean }

  talksToHub(command.command('list').description('list the cells and their targets'), list)
  talksToHub(
    onTargets(
      command
        .command('add')
        .description('put targets in a cell, in place of any other of that type')
        .argument('<TYPE=ID>', 'the cell, such as network=vpc-1', cell),
    ),
    (hub, [type, id]: Pair, names: string[], flags: Flags) => setCell(hub, type, id, names, flags.dryRun),
  )
  talksToHub(
    onTargets(
      command
        .command('remove')
        .description('take targets out of their cell of one type')
        .argument('<TYPE>', 'the type of cell, such as network', cellType),
    ),
    (hub, type: string, names: string[], flags: Flags) => setCell(hub, type, null, names, flags.dryRun),
  )
}
