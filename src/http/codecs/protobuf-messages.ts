/** Reads protobuf messages by the field numbers in schemas/, into the form that they have in JSON. */
import protobuf from 'protobufjs/minimal.js'
import { definitionOf, EXTENSIONS, kindRecordOf, specialTypes, splitType } from '../../../schemas/definitions.js'
import { setOwn, type JsonObject } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { decodeJson } from './json.js'

type Reader = protobuf.Reader
/** By field number: a JSON field, or an inlined struct whose fields JSON has in the object around it. */
type Layout = Map<number, { name: string; type: string } | Layout>

const WIRE = { varint: 0, fixed64: 1, delimited: 2 }
const SCHEMA = `${EXTENSIONS}.JSONSchemaProps`

/** Fields numbered from 1. */
const numbered = (fields: Record<string, string>): Layout =>
  new Map(Object.entries(fields).map(([name, type], index) => [index + 1, { name, type }]))

const slice = (reader: Reader): Buffer => reader.bytes() as Buffer

function readInt64(reader: Reader): number {
  const { low, high } = reader.int64()
  const value = high * 2 ** 32 + (low >>> 0)
  if (!Number.isSafeInteger(value)) throw new Error('integers must be within ±2^53')
  return value
}

const scalars: Record<string, { wireType: number; zero: unknown; read(reader: Reader): unknown }> = {
  string: { wireType: WIRE.delimited, zero: '', read: (reader) => slice(reader).toString() },
  bytes: { wireType: WIRE.delimited, zero: '', read: (reader) => slice(reader).toString('base64') },
  buffer: { wireType: WIRE.delimited, zero: undefined, read: slice },
  bool: { wireType: WIRE.varint, zero: false, read: (reader) => reader.bool() },
  int32: { wireType: WIRE.varint, zero: 0, read: (reader) => reader.int32() },
  int64: { wireType: WIRE.varint, zero: 0, read: readInt64 },
  float64: { wireType: WIRE.fixed64, zero: 0, read: (reader) => reader.double() },
}

interface Wrapper {
  layout: Layout
  unwrap(message: JsonObject): unknown
}

const time = (withMicros: boolean): Wrapper => ({
  layout: numbered({ seconds: 'int64', nanos: 'int32' }),
  unwrap({ seconds, nanos = 0 }) {
    if (seconds === undefined) return null
    const micros = withMicros ? `.${String(Math.trunc(Number(nanos) / 1000)).padStart(6, '0')}` : ''
    return new Date(Number(seconds) * 1000).toISOString().replace('.000', micros)
  },
})

const rawJson: Wrapper = {
  layout: numbered({ raw: 'buffer' }),
  unwrap: ({ raw }) =>
    Buffer.isBuffer(raw) && raw.length > 0 ? decodeJson(raw, { findDuplicates: false }).value : null,
}

/** Messages that JSON writes as something else than an object of their fields. */
const wrappers: Record<string, Wrapper> = {
  '[]string': { layout: numbered({ items: '[]string' }), unwrap: ({ items }) => items },
  [specialTypes.quantity]: { layout: numbered({ text: 'string' }), unwrap: ({ text }) => text ?? '0' },
  [specialTypes.intOrString]: {
    layout: numbered({ isText: 'int64', integer: 'int32', text: 'string' }),
    unwrap: ({ isText, integer = 0, text = '' }) => (isText ? text : integer),
  },
  [specialTypes.time]: time(false),
  [specialTypes.microTime]: time(true),
  [specialTypes.rawExtension]: rawJson,
  [specialTypes.fieldsV1]: rawJson,
  [specialTypes.json]: rawJson,
  [specialTypes.schemaOrArray]: {
    layout: numbered({ one: SCHEMA, many: `[]${SCHEMA}` }),
    unwrap: ({ one, many }) => many ?? one,
  },
  [specialTypes.schemaOrBool]: {
    layout: numbered({ allows: 'bool', schema: SCHEMA }),
    unwrap: ({ allows = false, schema }) => schema ?? allows,
  },
  [specialTypes.schemaOrStrings]: {
    layout: numbered({ schema: SCHEMA, names: '[]string' }),
    unwrap: ({ schema, names }) => names ?? schema,
  },
}

const layouts = new Map<string, Layout>()

function layoutOf(definition: string): Layout {
  const known = layouts.get(definition)
  if (known) return known
  const layout: Layout = new Map()
  for (const [name, { type, proto = [] }] of Object.entries(definitionOf(definition)?.fields ?? {})) {
    let holder = layout
    for (const [index, number] of proto.entries()) {
      if (index === proto.length - 1) holder.set(number, { name, type: type.replace('*', '') })
      else holder = holder.set(number, holder.get(number) ?? new Map()).get(number) as Layout
    }
  }
  layouts.set(definition, layout)
  return layout
}

function expectWireType(found: number, wanted: number): void {
  if (found !== wanted) throw new Error(`wrong wireType = ${found}`)
}

function readValue(reader: Reader, wireType: number, type: string, depth: number): unknown {
  const scalar = scalars[type]
  expectWireType(wireType, scalar?.wireType ?? WIRE.delimited)
  if (scalar) return scalar.read(reader)
  const wrapper = wrappers[type]
  const message = readMessage(slice(reader), wrapper?.layout ?? layoutOf(type), depth)
  return wrapper ? wrapper.unwrap(message) : message
}

function readItems(reader: Reader, wireType: number, type: string, depth: number, into: unknown[]): void {
  const scalar = scalars[type]
  if (!scalar || scalar.wireType === WIRE.delimited || wireType !== WIRE.delimited) {
    into.push(readValue(reader, wireType, type, depth))
    return
  }
  const packed = protobuf.Reader.create(slice(reader))
  while (packed.pos < packed.len) into.push(scalar.read(packed))
}

function readEntry(reader: Reader, wireType: number, type: string, depth: number, into: JsonObject): void {
  expectWireType(wireType, WIRE.delimited)
  const entry = protobuf.Reader.create(slice(reader))
  let key = ''
  let value = scalars[type]?.zero ?? null
  forEachField(entry, (number, found) => {
    if (number === 1) key = readValue(entry, found, 'string', depth) as string
    else if (number === 2) value = readValue(entry, found, type, depth) ?? value
    else entry.skipType(found)
  })
  setOwn<unknown>(into, key, value)
}

function forEachField(reader: Reader, visit: (number: number, wireType: number) => void): void {
  while (reader.pos < reader.len) {
    const tag = reader.uint32()
    if (tag >>> 3 === 0) throw new Error('illegal tag 0')
    visit(tag >>> 3, tag & 7)
  }
}

function readMessage(bytes: Buffer, layout: Layout, depth: number, into: JsonObject = {}): JsonObject {
  if (depth >= limits.nestingLevels) throw new Error(`it is nested more than ${limits.nestingLevels} levels deep`)
  const reader = protobuf.Reader.create(bytes)
  forEachField(reader, (number, wireType) => {
    const field = layout.get(number)
    if (!field) reader.skipType(wireType)
    else if (field instanceof Map)
      readMessage(readValue(reader, wireType, 'buffer', depth) as Buffer, field, depth, into)
    else {
      const { marker, inner } = splitType(field.type)
      if (marker === '[]') readItems(reader, wireType, inner, depth + 2, (into[field.name] ??= []) as unknown[])
      else if (marker === '{}') readEntry(reader, wireType, inner, depth + 2, (into[field.name] ??= {}) as JsonObject)
      else into[field.name] = readValue(reader, wireType, inner, depth + 1)
    }
  })
  return into
}

const ENVELOPE: Layout = new Map()
ENVELOPE.set(1, numbered({ apiVersion: 'string', kind: 'string' })).set(2, { name: 'raw', type: 'buffer' })

/** Reads what follows the magic bytes: the object's kind, and the object. Throws plain errors. */
export function decodeEnvelope(bytes: Buffer): JsonObject {
  const envelope: { apiVersion?: string; kind?: string; raw?: Buffer } = readMessage(bytes, ENVELOPE, 0)
  const { apiVersion = '', kind = '', raw = Buffer.alloc(0) } = envelope
  const record = kindRecordOf(apiVersion, kind)
  if (!record)
    throw new Error(`no kind ${JSON.stringify(kind)} is registered for version ${JSON.stringify(apiVersion)}`)
  return readMessage(raw, layoutOf(record.definition), 0, { kind, apiVersion })
}
