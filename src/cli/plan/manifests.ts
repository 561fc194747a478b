/** Reads objects from files, folders and standard input, as `kubectl apply -f` takes them. */
import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { messageOf } from '../../runtime/errors.js'
import { getOwn, isObject, valueAt, type JsonObject } from '../../runtime/json.js'
import { readYamlDocuments, yamlText } from '../../runtime/yaml.js'
import type { Terminal } from '../terminal.js'

interface Manifest {
  /** Such as `app.yaml, document 2, item 1`. Empty documents are not counted. */
  source: string
  object: JsonObject
}

const STANDARD_INPUT = '-'
const EXTENSIONS = /\.(ya?ml|json)$/i

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EACCES: 'this user may not read it',
}

const problem = (source: string, what: string) => new Error(`${source}: ${what}`)

const blaming = (source: string) => (error: unknown) => {
  throw problem(source, getOwn(FILE_PROBLEMS, String(valueAt(error, ['code']))) ?? messageOf(error))
}

/** Hidden entries are left out: editors, macOS and Git keep their own files there. */
async function filesIn(folder: string, recursive: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(blaming(folder))
  const files: string[] = []
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.')) continue
    const path = join(folder, entry.name)
    if (entry.isDirectory()) files.push(...(recursive ? await filesIn(path, true) : []))
    else if (EXTENSIONS.test(entry.name)) files.push(path)
  }
  return files
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (/^https?:\/\//.test(path)) throw problem(path, 'URLs are not fetched; pipe the text into `-f -`')
  if (path === STANDARD_INPUT || !(await stat(path).catch(blaming(path))).isDirectory()) return [path]
  const files = await filesIn(path, recursive)
  if (files.length > 0) return files
  throw problem(path, `the folder has no .yaml, .yml or .json file${recursive ? '' : '; -R looks in its subfolders'}`)
}

/** One JSON value or, as jq writes them, several. No string spans lines, so the pattern finds only their borders. */
function jsonValues(text: string): unknown[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined
  try {
    return JSON.parse(`[${text.trim().replace(/([}\]])[ \t]*[\r\n]\s*(?=[{[])/g, '$1,')}]`) as unknown[]
  } catch {
    return undefined
  }
}

async function documentsIn(bytes: Buffer): Promise<unknown[]> {
  const text = yamlText(bytes)
  const json = jsonValues(text)
  if (json) return json
  const documents = await readYamlDocuments(text, Number.MAX_SAFE_INTEGER)
  // The last of repeated keys counts, so all but the last object would be lost.
  const joined = documents.findIndex(({ duplicates }) => duplicates.includes('kind'))
  if (joined >= 0) throw new Error(`document ${joined + 1} has "kind" twice; put a line with --- between objects`)
  return documents.map(({ value }) => value)
}

const hasText = (object: JsonObject, ...path: string[]) => {
  const value = valueAt(object, path)
  return typeof value === 'string' && value !== ''
}

/** The items of a typed list, such as a DeploymentList from the API, do not repeat their type. */
function itemsOf(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) return value as unknown[]
  if (!isObject(value) || typeof value.kind !== 'string' || !value.kind.endsWith('List')) return undefined
  if (value.kind !== 'List' && value.items === undefined) return undefined
  const items: unknown = value.items ?? []
  if (!Array.isArray(items)) return undefined
  const type = value.kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: value.kind.slice(0, -'List'.length) }
  return items.map((item: unknown) => (isObject(item) ? { ...type, ...item } : item))
}

function manifestsOf(value: unknown, source: string): Manifest[] {
  const items = itemsOf(value)
  if (items) return items.flatMap((item, i) => manifestsOf(item, `${source}, item ${i + 1}`))
  if (!isObject(value)) throw problem(source, 'expected an object with apiVersion, kind and metadata')
  if (value.kind === 'Kustomization') throw problem(source, 'pipe the output of `kubectl kustomize` into `-f -`')
  const missing = ['apiVersion', 'kind'].find((field) => !hasText(value, field))
  if (missing) throw problem(source, `${missing} is missing, or is not text`)
  if (hasText(value, 'metadata', 'name') || hasText(value, 'metadata', 'generateName'))
    return [{ source, object: value }]
  if (Array.isArray(value.items))
    throw problem(source, `it has items, but its kind is ${JSON.stringify(value.kind)}, not "List"`)
  throw problem(source, 'metadata.name is missing, or is not text')
}

async function manifestsIn(file: string, terminal: Terminal): Promise<Manifest[]> {
  const name = file === STANDARD_INPUT ? 'standard input' : file
  const bytes = file === STANDARD_INPUT ? terminal.readInput() : readFile(file)
  const documents = await bytes.then(documentsIn).catch(blaming(name))
  return documents.flatMap((value, i) => manifestsOf(value, `${name}, document ${i + 1}`))
}

/** In the order given, and a file that is given twice only once. Throws at the first fault, naming its place. */
export async function readManifests(paths: string[], recursive: boolean, terminal: Terminal): Promise<Manifest[]> {
  const files = await Promise.all(paths.map((path) => filesAt(path, recursive)))
  const manifests: Manifest[][] = []
  for (const file of new Set(files.flat())) manifests.push(await manifestsIn(file, terminal))
  if (manifests.some((some) => some.length > 0)) return manifests.flat()
  throw new Error(
    `there are no objects in ${paths.map((it) => (it === STANDARD_INPUT ? 'standard input' : it)).join(', ')}`,
  )
}
