/** Answers are assembled as JSON. These put them on the wire as they are, or as YAML. */
import { clone, isObject, jsonAsYaml } from '../runtime/json.js'
import type { Pieces } from './views.js'

export interface AnswerFormat {
  mediaType: string
  document(json: Pieces): Buffer
  /** Takes a list's JSON up to and including the bracket that opens its items. */
  listStart(json: string): string
  listItem(json: Pieces, isFirst: boolean): Pieces
  listEnd(metadata: object, isEmpty: boolean): string
}

const COMMA = Buffer.from(',')

export const jsonFormat: AnswerFormat = {
  mediaType: 'application/json',
  document: (json) => Buffer.concat(json),
  listStart: (json) => json,
  listItem: (json, isFirst) => (isFirst ? json : [COMMA, ...json]),
  listEnd: (metadata) => `],"metadata":${JSON.stringify(metadata)}}`,
}

const PLAIN_TEXT = /^(?!(y|n|yes|no|on|off|true|false|null|e\d+)$)[a-z][\w./-]*$/i
/** Anything deeper stays on one line, or indentation could multiply an answer's size. */
const WIDEST_INDENT = 32
/** YAML wants a longer key marked with a question mark. */
const LONGEST_PLAIN_KEY = 1000

const inline = (value: unknown): string =>
  typeof value === 'string' && PLAIN_TEXT.test(value) ? value : jsonAsYaml(value)

const isBlock = (value: unknown, indent: string) =>
  indent.length <= WIDEST_INDENT && typeof value === 'object' && value !== null && Object.keys(value).length > 0

function member(key: string, value: unknown, indent: string): string {
  const name = inline(key)
  const label = name.length > LONGEST_PLAIN_KEY ? `? ${name}\n${indent}:` : `${name}:`
  const inner = isObject(value) ? `${indent}  ` : indent
  return `${label}${isBlock(value, inner) ? `\n${inner}` : ' '}${yamlOf(value, inner)}`
}

/** The YAML library would hold up every other request for seconds over a large list. */
function yamlOf(value: unknown, indent = ''): string {
  if (!isBlock(value, indent)) return inline(value)
  const lines = Array.isArray(value)
    ? value.map((item) => `- ${yamlOf(item, `${indent}  `)}`)
    : Object.entries(value as object).map(([key, child]) => member(key, child, indent))
  return lines.join(`\n${indent}`)
}

const parse = (json: Pieces): unknown => JSON.parse(Buffer.concat(json).toString())

export const yamlFormat: AnswerFormat = {
  mediaType: 'application/yaml',
  document: (json) => Buffer.from(`${yamlOf(parse(json))}\n`),
  listStart: (json) => yamlOf(JSON.parse(`${json}]}`)).replace(/ \[\]$/, ''),
  listItem: (json) => [Buffer.from(`\n${yamlOf([parse(json)])}`)],
  listEnd: (metadata, isEmpty) => `${isEmpty ? ' []' : ''}\n${yamlOf({ metadata: clone(metadata) })}\n`,
}
