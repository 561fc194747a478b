import type { V1Node } from '@kubernetes/client-node'
import type { BuiltIn, GroupResource } from '../../apis/meta.js'
import { sumQuantities } from '../../src/runtime/quantity.js'

export const NODES: GroupResource = { group: '', resource: 'nodes' }

export type Node = BuiltIn<V1Node>
type Amounts = Record<string, string>

export interface Capacity {
  capacity: Amounts
  allocatable: Amounts
}

export const capacityOf = ({ status }: Node): Capacity => ({
  capacity: status?.capacity ?? {},
  allocatable: status?.allocatable ?? {},
})

function sum(lists: Amounts[]): Amounts {
  const names = new Set(lists.flatMap((list) => Object.keys(list)))
  return Object.fromEntries([...names].map((name) => [name, sumQuantities(lists.map((list) => list[name] ?? 0))]))
}

export function totalCapacity(nodes: readonly Capacity[]): Capacity {
  return { capacity: sum(nodes.map((node) => node.capacity)), allocatable: sum(nodes.map((node) => node.allocatable)) }
}
