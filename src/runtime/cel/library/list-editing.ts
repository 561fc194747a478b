import { reserveList } from '../budget.js'
import { fail } from '../errors.js'
import { compare, fingerprint, type Value } from '../values.js'
import { forEach, ORDERED_TYPES, type Library } from './library.js'

/** `last` is the highest position that makes sense. */
const position = (index: bigint, last: number): number =>
  index >= 0 && index <= last ? Number(index) : fail(`index ${index} is out of range`)

function flatten(list: Value[], depth = 1n): Value[] {
  if (depth < 0n) fail('level must be non-negative')
  const flat: Value[] = []
  const add = (items: Value[], left: bigint) => {
    for (const item of items) {
      reserveList(1)
      if (left > 0n && Array.isArray(item)) add(item, left - 1n)
      else if (flat.push(item) % 2 ** 16 === 0) reserveList(flat.length)
    }
  }
  add(list, depth)
  return flat
}

function copyOf(list: Value[]): Value[] {
  reserveList(list.length + 1)
  return [...list]
}

export function inOrder(a: Value | undefined, b: Value | undefined): number {
  reserveList(1)
  return compare(a, b)
}

export const listEditing: Library = {
  '.slice(list<A>, int, int): list<A>': (list: Value[], from: bigint, to: bigint) =>
    copyOf(list).slice(position(from, Number(to)), position(to, list.length)),
  '.flatten(list<dyn>): list<dyn>': flatten,
  '.flatten(list<dyn>, int): list<dyn>': flatten,
  '.reverse(list<A>): list<A>': (list: Value[]) => copyOf(list).reverse(),
  '.distinct(list<A>): list<A>': (list: Value[]) => [...new Map(list.map((it) => [fingerprint(it), it])).values()],
  ...forEach(ORDERED_TYPES, (type) => ({
    [`.sort(list<${type}>): list<${type}>`]: (list: Value[]) => list.toSorted(inOrder),
  })),
  'lists.range(int): list<int>': (count: bigint) => {
    if (count < 0n) fail('the size of a range must not be negative')
    reserveList(Number(count))
    return Array.from({ length: Number(count) }, (_, i) => BigInt(i))
  },
  'lists.setAtIndex(list<A>, int, A): list<A>': (list: Value[], index: bigint, item: Value) =>
    copyOf(list).with(position(index, list.length - 1), item),
  'lists.insertAtIndex(list<A>, int, A): list<A>': (list: Value[], index: bigint, item: Value) =>
    copyOf(list).toSpliced(position(index, list.length), 0, item),
  'lists.removeAtIndex(list<A>, int): list<A>': (list: Value[], index: bigint) =>
    copyOf(list).toSpliced(position(index, list.length - 1), 1),
}
