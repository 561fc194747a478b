import { parseTypes, types, type Type } from '../types.js'
import { conversions } from './conversions.js'
import { formatting } from './formatting.js'
import type { Library } from './library.js'
import { lists } from './lists.js'
import { namedFormats } from './named-formats.js'
import { network } from './network.js'
import { operators } from './operators.js'
import { optionals } from './optionals.js'
import { quantities } from './quantities.js'
import { semver } from './semver.js'
import { strings } from './strings.js'
import { time } from './time.js'
import { urls } from './urls.js'

export interface Overload {
  params: Type[]
  result: Type
  run: Library[string]
}

const LIBRARIES = [
  operators,
  conversions,
  optionals,
  strings,
  formatting,
  lists,
  time,
  urls,
  network,
  quantities,
  semver,
  namedFormats,
]

export type Functions = ReadonlyMap<string, readonly Overload[]>

/** Kubernetes' functions and those of further libraries, by name. */
export function functionsWith(...further: Library[]): Functions {
  const functions = new Map<string, Overload[]>()
  for (const [signature, run] of [...LIBRARIES, ...further].flatMap((library) => Object.entries(library))) {
    const [name = '', params = '', result = ''] = signature.split(/[()]/)
    const overload = { params: parseTypes(params), result: parseTypes(result)[0] ?? types.dyn, run }
    functions.set(name, [...(functions.get(name) ?? []), overload])
  }
  return functions
}
