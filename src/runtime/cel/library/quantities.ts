import { parseQuantity, quantityProblem } from '../../quantity.js'
import { fail } from '../errors.js'
import { Boxed, compare } from '../values.js'
import { forEach, orderingMethods, type Library } from './library.js'

/** Billionths. */
type Quantity = Boxed<bigint>

const UNIT = 10n ** 9n

const quantity = (nanos: bigint): Quantity => new Boxed('quantity', nanos)
const isInteger = ({ value }: Quantity) => value % UNIT === 0n && BigInt.asIntN(64, value / UNIT) === value / UNIT

export const quantities: Library = {
  'quantity(string): quantity': (text: string) =>
    quantity(parseQuantity(text)?.nanos ?? fail(String(quantityProblem(text)))),
  'isQuantity(string): bool': (text: string) => parseQuantity(text) !== undefined,
  '.isInteger(quantity): bool': isInteger,
  '.asInteger(quantity): int': (amount: Quantity) =>
    isInteger(amount) ? amount.value / UNIT : fail('cannot convert value to integer'),
  '.asApproximateFloat(quantity): double': ({ value }: Quantity) => Number(`${value}e-9`),
  ...forEach(['', '.'], (dot) => ({
    [`${dot}sign(quantity): int`]: ({ value }: Quantity) => BigInt(compare(value, 0n)),
  })),
  '.add(quantity, quantity): quantity': (a: Quantity, b: Quantity) => quantity(a.value + b.value),
  '.add(quantity, int): quantity': (a: Quantity, b: bigint) => quantity(a.value + b * UNIT),
  '.sub(quantity, quantity): quantity': (a: Quantity, b: Quantity) => quantity(a.value - b.value),
  '.sub(quantity, int): quantity': (a: Quantity, b: bigint) => quantity(a.value - b * UNIT),
  ...orderingMethods<Quantity>('quantity', compare),
}
