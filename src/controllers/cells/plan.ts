import type { Cell } from '../../../apis/cellplane/cell.js'
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { parseQuantity, sumQuantities } from '../../runtime/quantity.js'

type Amounts = Record<string, string>

/** A syncer may report anything, and what is no quantity counts for nothing. */
function summed(lists: readonly (Amounts | undefined)[]): Amounts | undefined {
  const amounts = new Map<string, string[]>()
  for (const [name, amount] of lists.flatMap((list) => Object.entries(list ?? {}))) {
    if (parseQuantity(amount) && !amounts.get(name)?.push(amount)) amounts.set(name, [amount])
  }
  if (amounts.size === 0) return undefined
  return Object.fromEntries([...amounts].map(([name, each]) => [name, sumQuantities(each)]))
}

/** By name, the Cells of a workspace whose targets, in the order of their names, are these. */
export function planCells(targets: readonly SyncTarget[]): Map<string, Pick<Cell, 'spec' | 'status'>> {
  const groups = new Map<string, { spec: Cell['spec']; members: SyncTarget[] }>()
  for (const target of targets) {
    for (const [type, id] of Object.entries(target.spec.cells ?? {})) {
      const name = `${type}.${id}`
      if (!groups.get(name)?.members.push(target)) groups.set(name, { spec: { type, id }, members: [target] })
    }
  }
  const statusOf = (members: SyncTarget[]) => ({
    targets: members.map(({ metadata }) => metadata.name),
    ready: members.filter(isReady).length,
    capacity: summed(members.map(({ status }) => status?.capacity)),
    allocatable: summed(members.map(({ status }) => status?.allocatable)),
  })
  return new Map([...groups].map(([name, { spec, members }]) => [name, { spec, status: statusOf(members) }]))
}
