import { fail } from '../errors.js'
import { Boxed, compare, equal, fingerprint, int, uint, type MapKey, type Value } from '../values.js'
import { forEach, ORDERED_TYPES, type Library } from './library.js'

function extreme(list: Value[], name: string, sign: number): Value {
  if (list.length === 0) fail(`${name} called on empty list`)
  return list.reduce((best, item) => (compare(item, best) * sign > 0 ? item : best))
}

const total = (list: Boxed<bigint>[]) => list.reduce((sum, { value }) => sum + value, 0n)

function memberOf(list: Value[]): (item: Value) => boolean {
  const members = new Set(list.map(fingerprint))
  return (item) => members.has(fingerprint(item))
}

export const lists: Library = {
  ...forEach(['', '.'], (dot) => ({
    [`${dot}size(list<A>): int`]: (list: Value[]) => BigInt(list.length),
    [`${dot}size(map<A, B>): int`]: (map: Map<MapKey, Value>) => BigInt(map.size),
  })),
  ...forEach(ORDERED_TYPES, (type) => ({
    [`.isSorted(list<${type}>): bool`]: (list: Value[]) =>
      list.every((item, i) => i === 0 || compare(list[i - 1], item) <= 0),
    [`.min(list<${type}>): ${type}`]: (list: Value[]) => extreme(list, 'min', -1),
    [`.max(list<${type}>): ${type}`]: (list: Value[]) => extreme(list, 'max', 1),
  })),
  '.sum(list<int>): int': (list: bigint[]) => int(list.reduce((sum, item) => sum + item, 0n)),
  '.sum(list<double>): double': (list: number[]) => list.reduce((sum, item) => sum + item, 0),
  '.sum(list<uint>): uint': (list: Boxed<bigint>[]) => uint(total(list)),
  '.sum(list<duration>): duration': (list: Boxed<bigint>[]) => new Boxed('duration', int(total(list))),
  '.indexOf(list<A>, A): int': (list: Value[], item: Value) => BigInt(list.findIndex((other) => equal(other, item))),
  '.lastIndexOf(list<A>, A): int': (list: Value[], item: Value) =>
    BigInt(list.findLastIndex((other) => equal(other, item))),
  'sets.contains(list<A>, list<A>): bool': (a: Value[], b: Value[]) => b.every(memberOf(a)),
  'sets.intersects(list<A>, list<A>): bool': (a: Value[], b: Value[]) => b.some(memberOf(a)),
  'sets.equivalent(list<A>, list<A>): bool': (a: Value[], b: Value[]) => b.every(memberOf(a)) && a.every(memberOf(b)),
}
