import { reserveList, reserveText } from '../budget.js'
import { fail } from '../errors.js'
import { compare, equal, int, mapKey, uint, unorderedLists, type Boxed, type MapKey, type Value } from '../values.js'
import { forEach, ORDERED_TYPES, type Library } from './library.js'

const WHOLE_ARITHMETIC: [string, (a: bigint, b: bigint) => bigint][] = [
  ['+', (a, b) => a + b],
  ['-', (a, b) => a - b],
  ['*', (a, b) => a * b],
  ['/', (a, b) => (b === 0n ? fail('division by zero') : a / b)],
  ['%', (a, b) => (b === 0n ? fail('modulus by zero') : a % b)],
]

const NUMBERS = ['int', 'uint', 'double']
const COMPARABLE_PAIRS = new Set([
  ...ORDERED_TYPES.map((type) => `${type}, ${type}`),
  ...NUMBERS.flatMap((left) => NUMBERS.map((right) => `${left}, ${right}`)),
])

/** Adding to a list of type `set` or `map` replaces the items that are already there. */
function concatenate(a: Value[], b: Value[]): Value[] {
  reserveList(a.length + b.length)
  const identify = unorderedLists.get(a)
  if (!identify) return a.concat(b)
  const merged = [...new Map(a.concat(b).map((item) => [identify(item), item])).values()]
  unorderedLists.set(merged, identify)
  return merged
}

export const operators: Library = {
  '!_(bool): bool': (a: boolean) => !a,
  '-_(int): int': (a: bigint) => int(-a),
  '-_(double): double': (a: number) => -a,
  '_==_(A, A): bool': equal,
  '_!=_(A, A): bool': (a: Value, b: Value) => !equal(a, b),
  '@in(A, list<A>): bool': (item: Value, list: Value[]) => list.some((other) => equal(item, other)),
  '@in(A, map<A, B>): bool': (key: Value, map: Map<MapKey, Value>) => map.has(mapKey(key)),
  ...forEach([...COMPARABLE_PAIRS], (pair) => ({
    [`_<_(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) < 0,
    [`_<=_(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) <= 0,
    [`_>_(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) > 0,
    [`_>=_(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) >= 0,
  })),
  ...forEach(WHOLE_ARITHMETIC, ([operator, apply]) => ({
    [`_${operator}_(int, int): int`]: (a: bigint, b: bigint) => int(apply(a, b)),
    [`_${operator}_(uint, uint): uint`]: (a: Boxed<bigint>, b: Boxed<bigint>) => uint(apply(a.value, b.value)),
  })),
  '_+_(double, double): double': (a: number, b: number) => a + b,
  '_-_(double, double): double': (a: number, b: number) => a - b,
  '_*_(double, double): double': (a: number, b: number) => a * b,
  '_/_(double, double): double': (a: number, b: number) => a / b,
  '_+_(list<A>, list<A>): list<A>': concatenate,
  '_+_(string, string): string': (a: string, b: string) => {
    reserveText(a.length + b.length)
    return a + b
  },
  '_+_(bytes, bytes): bytes': (a: Uint8Array, b: Uint8Array) => {
    reserveText(a.length + b.length)
    return Buffer.concat([a, b])
  },
}
