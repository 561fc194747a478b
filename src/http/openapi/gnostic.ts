/** An OpenAPI v2 document in the protobuf form of the gnostic project, which is the only one that kubectl asks for. */
import protobuf from 'protobufjs/minimal.js'
import { jsonAsYaml, type JsonObject } from '../../runtime/json.js'

type Writer = protobuf.Writer
/** Writes a JSON value as one field, or several, of the message that is being written. */
type Encoder = (writer: Writer, value: unknown) => void

const tag = (writer: Writer, field: number, wireType: number): Writer => writer.uint32((field << 3) | wireType)
const text =
  (field: number): Encoder =>
  (writer, value) =>
    tag(writer, field, 2).string(value as string)
const flag =
  (field: number): Encoder =>
  (writer, value) =>
    tag(writer, field, 0).bool(value as boolean)
const integer =
  (field: number): Encoder =>
  (writer, value) =>
    tag(writer, field, 0).int64(value as number)
const double =
  (field: number): Encoder =>
  (writer, value) =>
    tag(writer, field, 1).double(value as number)

function nested(field: number, inner: Encoder): Encoder {
  return (writer, value) => {
    inner(tag(writer, field, 2).fork(), value)
    writer.ldelim()
  }
}

function each(item: Encoder): Encoder {
  return (writer, values) => (values as unknown[]).forEach((value) => item(writer, value))
}

/** An object's members, as repeated pairs of a name and a message. */
function pairs(field: number, message: Encoder): Encoder {
  const pair = nested(field, members({ name: text(1), value: nested(2, message) }))
  return (writer, object) => {
    for (const [name, value] of Object.entries(object as JsonObject)) pair(writer, { name, value })
  }
}

/** An object with known members, and with `x-` members in the field `extensions`. */
function members(known: Record<string, Encoder>, extensions?: number): Encoder {
  const extension = extensions === undefined ? undefined : pairs(extensions, anyValue)
  return (writer, object) => {
    for (const [key, value] of Object.entries(object as JsonObject)) {
      if (value === undefined) continue
      if (key.startsWith('x-')) extension?.(writer, { [key]: value })
      else if (Object.hasOwn(known, key)) known[key]?.(writer, value)
    }
  }
}

/** Free-form values travel as YAML. */
function anyValue(writer: Writer, value: unknown): void {
  text(2)(writer, jsonAsYaml(value))
}

const schema: Encoder = (writer, value) => schemaMembers(writer, value)
const schemaOrFlag: Encoder = (writer, value) =>
  (typeof value === 'boolean' ? flag(2) : nested(1, schema))(writer, value)

const schemaMembers = members(
  {
    $ref: text(1),
    format: text(2),
    title: text(3),
    description: text(4),
    multipleOf: double(6),
    maximum: double(7),
    exclusiveMaximum: flag(8),
    minimum: double(9),
    exclusiveMinimum: flag(10),
    maxLength: integer(11),
    minLength: integer(12),
    pattern: text(13),
    maxItems: integer(14),
    minItems: integer(15),
    uniqueItems: flag(16),
    maxProperties: integer(17),
    minProperties: integer(18),
    required: each(text(19)),
    enum: each(nested(20, anyValue)),
    additionalProperties: nested(21, schemaOrFlag),
    type: nested(22, text(1)),
    items: nested(23, nested(1, schema)),
    properties: nested(25, pairs(1, schema)),
  },
  31,
)

const outsideBody = { required: flag(1), in: text(2), name: text(4) }
const parameterIn = {
  body: nested(1, members({ name: text(2), in: text(3), required: flag(4), schema: nested(5, schema) })),
  query: nested(2, nested(3, members({ ...outsideBody, type: text(6) }))),
  path: nested(2, nested(4, members({ ...outsideBody, type: text(5) }))),
}
const parameter = nested(1, (writer, value) =>
  parameterIn[(value as { in: keyof typeof parameterIn }).in](writer, value),
)
const response = nested(1, members({ description: text(1), schema: nested(2, nested(1, schema)) }))

const operation = members(
  {
    operationId: text(5),
    consumes: each(text(7)),
    parameters: each(nested(8, parameter)),
    responses: nested(9, pairs(1, response)),
  },
  13,
)

const pathItem = members({
  get: nested(2, operation),
  put: nested(3, operation),
  post: nested(4, operation),
  delete: nested(5, operation),
  patch: nested(8, operation),
  parameters: each(nested(9, parameter)),
})

const document = members({
  swagger: text(1),
  info: nested(2, members({ title: text(1), version: text(2) })),
  paths: nested(8, pairs(2, pathItem)),
  definitions: nested(9, pairs(1, schema)),
})

export function encodeGnostic(openApi: JsonObject): Buffer {
  const writer = protobuf.Writer.create()
  document(writer, openApi)
  return Buffer.from(writer.finish())
}
