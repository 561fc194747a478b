/**
 * The descriptions of built-in types and fields, for `kubectl explain`. They are upstream's text, so they are not kept
 * here but taken from the comments in the installed @kubernetes/client-node when the project is built.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { allDefinitions, type Definition } from './definitions.js'

interface Description {
  type?: string
  fields: Record<string, string | undefined>
}

type Descriptions = Record<string, Description | undefined>

const BUILT = new URL('descriptions.json', import.meta.url)
/** A comment of one line, and the class or the field that follows it. */
const COMMENTED = /^ *\* (.*)\n *\*\/\n *(?:export declare class|'([^']+)')/gm
const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&', '&quot;': '"' }

const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1)
/** The models spell `default` as `_default`, `$ref` as `ref`, and so on. */
const spelling = (field: string): string => field.replace(/[^a-z\d]/gi, '').toLowerCase()

/** The models know only current versions, whose descriptions fit the beta versions too. */
function modelFile(models: string, name: string): string | undefined {
  const [group = '', version = '', type = ''] = name.split('.').slice(-3)
  const model = `${capitalize(version.replace(/beta\d+$/, ''))}${type}.d.ts`
  return [capitalize(group) + model, model].map((file) => join(models, file)).find((file) => existsSync(file))
}

function readModel(file: string, { fields }: Definition): Description {
  const comments = new Map<string, string>()
  for (const [, text = '', field = ''] of readFileSync(file, 'utf8').matchAll(COMMENTED)) {
    const plain = text.replace(/\\(['"\\])/g, '$1').replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity)
    comments.set(spelling(field), plain)
  }
  const described = Object.keys(fields).map((field) => [field, comments.get(spelling(field))] as const)
  return { type: comments.get(''), fields: Object.fromEntries(described) }
}

function extract(): Descriptions {
  const models = join(dirname(createRequire(import.meta.url).resolve('@kubernetes/client-node')), 'gen', 'models')
  const found: Descriptions = {}
  for (const [name, definition] of allDefinitions()) {
    const file = modelFile(models, name)
    if (file) found[name] = readModel(file, definition)
  }
  return found
}

export const writeDescriptions = (): void => writeFileSync(BUILT, JSON.stringify(extract()))

let descriptions: Descriptions | undefined

export function descriptionOf(definition: string): Description | undefined {
  // Run from source, there is no built file.
  descriptions ??= existsSync(BUILT) ? (JSON.parse(readFileSync(BUILT, 'utf8')) as Descriptions) : extract()
  return descriptions[definition]
}
