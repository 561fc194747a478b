/** Writes docs/kinds.md from the kinds' own definitions. */
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { Schema } from '../schemas/schema.js'
import type { Api } from '../src/registry/api.js'
import { ownApis } from './own-apis.js'

export const PAGE = fileURLToPath(new URL('../docs/kinds.md', import.meta.url))

const HEAD = `# Kinds

The kinds that a workspace has beyond Kubernetes' own. \`npm run docs\` writes this page from \`apis/\`. It shows what users
write; \`kubectl explain KIND.status\` describes the rest. Fields in **bold** are required where their parent is given.`

const code = (value: unknown) => `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``
const text = (words: string) => words.replace(/[|<*]/g, '\\$&')

const isSelector = ({ properties = {} }: Schema) => 'matchLabels' in properties

function typeOf(schema: Schema): string {
  const { type, items, additionalProperties: values } = schema
  if (schema.enum) return schema.enum.map(code).join(', ')
  if (items) return `list of ${typeOf(items)}`
  if (typeof values === 'object') return `map of ${typeOf(values)}`
  if (isSelector(schema)) return 'label selector'
  return schema['x-kubernetes-int-or-string'] ? 'integer or string' : (type ?? 'any')
}

function rowsBelow(parent: Schema, path: string): string[] {
  if (parent.items) return rowsBelow(parent.items, `${path}[]`)
  if (isSelector(parent)) return []
  return Object.entries(parent.properties ?? {}).flatMap(([name, field]) => {
    const at = path ? `${path}.${name}` : name
    const shown = parent.required?.includes(name) ? `**${code(at)}**` : code(at)
    const fallback = field.default === undefined ? '' : ` Default: ${code(field.default)}.`
    return [`| ${shown} | ${typeOf(field)} | ${text(field.description ?? '')}${fallback} |`, ...rowsBelow(field, at)]
  })
}

function section({ kind, version }: Api): string[] {
  const { spec } = version.schema().properties ?? {}
  const rows = spec && !kind.access ? rowsBelow(spec, '') : []
  if (rows.length === 0) return []
  return [`## ${kind.kind}\n\n| Field of \`spec\` | Type | Meaning |\n| --- | --- | --- |\n${rows.join('\n')}`]
}

function summary(api: Api): string {
  const { kind, apiVersion, version } = api
  const name = section(api).length > 0 ? `[${kind.kind}](#${kind.kind.toLowerCase()})` : kind.kind
  const what = `${text(version.schema().description ?? '')}${kind.access ? ' Read-only.' : ''}`
  return `| ${name} | ${code(apiVersion)} | ${kind.namespaced ? 'yes' : 'no'} | ${what} |`
}

export function kindReference(): string {
  const table = ['| Kind | API version | In a namespace | What it is |', '| --- | --- | --- | --- |']
  return `${[HEAD, [...table, ...ownApis.map(summary)].join('\n'), ...ownApis.flatMap(section)].join('\n\n')}\n`
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, kindReference())
