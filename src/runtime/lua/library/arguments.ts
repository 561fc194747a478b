/** Turns typed functions into ones that scripts can call with anything. */
import { messageOf } from '../../errors.js'

/** Takes a call's arguments, and gives its results. What it throws becomes a Lua error. */
export type HostFunction = (args: unknown[]) => unknown[]

interface Parameters {
  text: string
  bytes: Buffer
  integer: number
  list: unknown[]
  value: unknown
}

const textOf = (arg: unknown) => (typeof arg === 'string' || typeof arg === 'number' ? String(arg) : undefined)

const readers: { [Name in keyof Parameters]: (arg: unknown) => Parameters[Name] | undefined } = {
  text: textOf,
  bytes: (arg) =>
    typeof arg === 'string' || typeof arg === 'number'
      ? Buffer.from(String(arg))
      : arg instanceof Buffer
        ? arg
        : undefined,
  integer: (arg) => (typeof arg === 'number' ? Math.trunc(arg) : undefined),
  list: (arg) => (Array.isArray(arg) ? arg : undefined),
  value: (arg) => arg ?? null,
}

type Body<Names extends (keyof Parameters)[], Result> = (
  ...args: { [I in keyof Names]: Parameters[Names[I]] }
) => Result

export function several<const Names extends (keyof Parameters)[]>(
  names: Names,
  body: Body<Names, unknown[]>,
): HostFunction {
  return (args) => {
    const values = names.map((name, i) => {
      const value = readers[name](args[i])
      if (value === undefined) throw new Error(`bad argument #${i + 1}: ${name} expected`)
      return value
    })
    return (body as (...values: unknown[]) => unknown[])(...values)
  }
}

export const one = <const Names extends (keyof Parameters)[]>(names: Names, body: Body<Names, unknown>) =>
  several(names, (...args) => [body(...args)])

/** Gives nil and a message instead of raising an error. */
export const fallible = <const Names extends (keyof Parameters)[]>(names: Names, body: Body<Names, unknown>) =>
  several(names, (...args) => {
    try {
      return [body(...args), null]
    } catch (error) {
      return [null, messageOf(error)]
    }
  })

export function fail(problem: string): never {
  throw new Error(problem)
}

export const TEXTS: ['text', 'text'] = ['text', 'text']
