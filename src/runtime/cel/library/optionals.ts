import { fail } from '../errors.js'
import { Boxed, numberIn, optional, type Value } from '../values.js'
import { forEach, type Library } from './library.js'

function isZero(value: Value): boolean {
  if (value instanceof Map) return value.size === 0
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length === 0
  return value instanceof Boxed && value.type === 'duration' ? value.value === 0n : !(numberIn(value) ?? value)
}

export const optionals: Library = {
  'optional.of(A): optional<A>': optional,
  'optional.ofNonZeroValue(A): optional<A>': (value: Value) => optional(isZero(value) ? undefined : value),
  'optional.none(): optional<dyn>': () => optional(),
  '.hasValue(optional<A>): bool': ({ value }: Boxed) => value !== undefined,
  '.value(optional<A>): A': ({ value }: Boxed) => (value === undefined ? fail('optional.none() dereference') : value),
  '.first(list<A>): optional<A>': (list: Value[]) => optional(list[0]),
  '.last(list<A>): optional<A>': (list: Value[]) => optional(list.at(-1)),
  ...forEach(['optional.unwrap', '.unwrapOpt'], (name) => ({
    [`${name}(list<optional<A>>): list<A>`]: (list: Boxed[]) =>
      list.map(({ value }) => value).filter((value) => value !== undefined),
  })),
}
