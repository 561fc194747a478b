/** Pure: how an explanation is shown. */
import { humanDuration } from '../../runtime/duration.js'
import { headedTable, objectLabel, section } from '../output.js'
import type { Explanation, OnTarget } from './explain.js'

function noteOf({ phase, targetReady, leaving, message, reason }: OnTarget): string {
  const notes = [
    targetReady === false && 'the target is not Ready',
    leaving && 'the namespace is moving away from it',
    message ?? (phase !== 'Synced' && reason),
  ]
  return notes.filter(Boolean).join('; ')
}

/** As `kubectl get service` writes them. */
const nodePortsOf = ({ nodePorts }: OnTarget) =>
  nodePorts?.map(({ port, nodePort, protocol = 'TCP' }) => `${port}:${nodePort}/${protocol}`).join(',')

interface Column {
  heading: string
  cell(row: OnTarget): string | undefined
  /** Left out when no row has a value. */
  optional?: boolean
}

const COLUMNS: Column[] = [
  { heading: 'TARGET', cell: (row) => row.target },
  { heading: 'PHASE', cell: (row) => row.phase },
  { heading: 'VERSION', cell: (row) => row.version },
  { heading: 'NAMESPACE', cell: (row) => row.namespace },
  { heading: 'SHARE', cell: (row) => row.share?.toString(), optional: true },
  { heading: 'READY', cell: ({ replicas }) => replicas && `${replicas.ready}/${replicas.wanted}` },
  { heading: 'NODE PORTS', cell: nodePortsOf, optional: true },
  { heading: 'OVERRIDES', cell: (row) => row.overrides?.join(','), optional: true },
]

function targetTable(rows: OnTarget[]): string[] {
  const columns = COLUMNS.filter((column) => !column.optional || rows.some((row) => column.cell(row)))
  const cells = rows.map((row) => [...columns.map((column) => column.cell(row) || '-'), noteOf(row)])
  return headedTable([...columns.map(({ heading }) => heading), 'NOTE'], cells)
}

export function statusLines({ object, verdict, targets, rejected, notes }: Explanation): string[] {
  const lost = targets.flatMap(({ target, lostFields = [] }) => lostFields.map((field) => `${target}: ${field}`))
  const notChosen = rejected.map(({ target, placement, reason, message }) => [target, placement, reason, message])
  return [
    `${objectLabel(object)}: ${verdict}`,
    ...(targets.length > 0 ? ['', ...targetTable(targets)] : []),
    ...section('Fields that a target cannot hold:', lost),
    ...section('Targets that were not chosen:', headedTable(['TARGET', 'PLACEMENT', 'REASON', 'MESSAGE'], notChosen)),
    ...section('Notes:', notes),
  ]
}

export function progressLines({ targets, notes }: Explanation): string[] {
  const pending = targets.filter(({ phase }) => phase === 'Pending')
  return [
    ...(targets.length > 0 ? [`${targets.length - pending.length} of ${targets.length} targets have answered`] : []),
    ...pending.map((row) => `${row.target}: ${noteOf(row) || 'its syncer has yet to answer'}`),
    ...notes,
  ]
}

export function statusFailure({ object, verdict, targets }: Explanation, timeoutMs: number): string | undefined {
  if (verdict === 'Synced') return undefined
  const subject = `${object.kind} ${object.name}`
  if (verdict === 'Unplaced') return `${subject} goes to no target`
  const names = targets.filter(({ phase }) => phase === verdict).map(({ target }) => target)
  const where = names.length > 0 ? ` on ${names.join(', ')}` : ''
  if (verdict !== 'Pending') return `${subject} is ${verdict}${where}`
  return `${subject} is still Pending${where} after ${humanDuration(timeoutMs)}; --timeout waits longer`
}
