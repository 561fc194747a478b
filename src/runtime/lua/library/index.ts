/** The functions that scripts can call in the worker, by module. */
import { readDocuments } from '../../yaml/read.js'
import { writeDocument } from '../../yaml/write.js'
import { fail, fallible, type HostFunction } from './arguments.js'
import { runes } from './runes.js'
import { decodeBase64, sprig } from './sprig.js'
import { strings } from './strings.js'

const modules: Record<string, Record<string, HostFunction>> = {
  _G: {
    base64Encode: fallible(['bytes'], (bytes) => bytes.toString('base64') || fail('the input is empty')),
    base64Decode: fallible(['text'], (text) => decodeBase64(text || fail('the input is empty'))),
  },
  json: {
    encode: fallible(['value'], (value) => JSON.stringify(value)),
    decode: fallible(['text'], (text): unknown => JSON.parse(text)),
    toYAML: fallible(['value'], writeDocument),
    fromYAML: fallible(['text'], (text) => readDocuments({ text, most: 1 })[0]?.value),
  },
  runes,
  sprig,
  strings,
}

/** By names such as `json.encode`. */
export const library: ReadonlyMap<string, HostFunction> = new Map(
  Object.entries(modules).flatMap(([module, members]) =>
    Object.entries(members).map(([name, member]) => [`${module}.${name}`, member] as const),
  ),
)
