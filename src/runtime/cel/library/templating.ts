/** Encodings, hashes, merges and seeded values, which give the same results as in kro. */
import { createHash } from 'node:crypto'
import { canonicalJson } from '../../json.js'
import { reserveText, spend } from '../budget.js'
import { fail, noSuchOverload } from '../errors.js'
import { jsonOf } from '../json-values.js'
import type { MapKey, Value } from '../values.js'
import { forEach, type Library } from './library.js'

const ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyz'

function digest(algorithm: string, text: string): Buffer {
  reserveText(text.length)
  return createHash(algorithm).update(text).digest()
}

function fnv64a(text: string): Buffer {
  let hash = 0xcbf29ce484222325n
  for (const byte of Buffer.from(text)) {
    spend()
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n)
  }
  return Buffer.from(hash.toString(16).padStart(16, '0'), 'hex')
}

function merge(base: Value, over: Value, isDeep: boolean): Value {
  if (!(base instanceof Map) || !(over instanceof Map)) return noSuchOverload()
  spend(base.size + over.size)
  const merged = new Map<MapKey, Value>(base)
  for (const [key, value] of over) {
    const under = merged.get(key)
    merged.set(key, isDeep && under instanceof Map && value instanceof Map ? merge(under, value, true) : value)
  }
  return merged
}

function valueOf(json: unknown): Value {
  spend()
  if (Array.isArray(json)) return json.map(valueOf)
  if (typeof json !== 'object' || json === null) return json as Value
  return new Map(Object.entries(json).map(([key, member]) => [key, valueOf(member)]))
}

function unmarshal(text: string): Value {
  reserveText(text.length)
  try {
    return valueOf(JSON.parse(text))
  } catch (error) {
    if (error instanceof SyntaxError) fail('json.unmarshal: the text is not JSON')
    throw error
  }
}

function marshal(value: Value): string {
  const text = canonicalJson(jsonOf(value))
  spend(text.length)
  return text
}

function seededString(length: bigint, seed: string): string {
  if (length <= 0n) fail('random.seededString: the length must be positive')
  reserveText(Number(length))
  const hash = digest('sha256', seed)
  const round = Array.from({ length: 8 }, (_, i) => ALPHABET[hash.readUInt32BE(4 * i) % ALPHABET.length]).join('')
  return ''.padEnd(Number(length), round)
}

export const templating: Library = {
  '.reverse(string): string': (text: string) => {
    spend(text.length)
    return [...text].reverse().join('')
  },
  'base64.encode(bytes): string': (bytes: Uint8Array) => {
    reserveText((bytes.length * 4) / 3)
    return Buffer.from(bytes).toString('base64')
  },
  'base64.decode(string): bytes': (text: string) => {
    reserveText(text.length)
    return /^[A-Za-z\d+/]*={0,2}$/.test(text) ? Buffer.from(text, 'base64') : fail('illegal base64 data')
  },
  ...forEach(['sha256', 'md5'], (name) => ({ [`hash.${name}(string): bytes`]: (text: string) => digest(name, text) })),
  'hash.fnv64a(string): bytes': fnv64a,
  'json.marshal(dyn): string': marshal,
  'json.unmarshal(string): dyn': unmarshal,
  '.merge(dyn, dyn): dyn': (base: Value, over: Value) => merge(base, over, false),
  '.deepMerge(dyn, dyn): dyn': (base: Value, over: Value) => merge(base, over, true),
  'random.seededString(int, string): string': seededString,
  'random.seededInt(int, int, string): int': (least: bigint, bound: bigint, seed: string) =>
    least < bound
      ? least + (digest('sha256', seed).readBigUInt64BE() % (bound - least))
      : fail('random.seededInt: min must be less than max'),
}
