/** Finds and merges kubeconfig files by kubectl's rules, without loading the Kubernetes client library. */
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import { messageOf } from './errors.js'
import { isObject, valueAt, type JsonObject } from './json.js'
import { parseYamlDocuments, yamlText } from './yaml.js'

/** With no file, the files are those of KUBECONFIG, or else ~/.kube/config. */
export interface KubeconfigChoice {
  file?: string
  context?: string
}

/** The chosen context and its entries as they are written, but with absolute file names. */
export interface Kubeconfig {
  /** Those that exist, by precedence. */
  files: [string, ...string[]]
  contextName: string
  context: JsonObject
  cluster: JsonObject & { server: string }
  /** Empty if the context names no user. */
  user: JsonObject
}

/** The fields of a cluster or a user that name a file. */
export const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'] as const

type Section = 'cluster' | 'context' | 'user'
interface Part {
  file: string
  document: JsonObject
}

function filesOf(file: string | undefined): Kubeconfig['files'] {
  if (file) return [file]
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean)
  const [first = listed[0] ?? join(homedir(), '.kube', 'config'), ...rest] = listed.filter((path) => existsSync(path))
  return [first, ...rest]
}

const unusable = (files: string[], why: string) =>
  new Error(`cannot use the kubeconfig ${files.join(delimiter)}: ${why}`)

async function readPart(file: string): Promise<Part> {
  try {
    const [document = {}] = await parseYamlDocuments(yamlText(await readFile(file)))
    if (!isObject(document)) throw new Error('it holds no clusters, users and contexts')
    return { file, document }
  } catch (error) {
    throw unusable([file], valueAt(error, ['code']) === 'ENOENT' ? 'there is no such file' : messageOf(error))
  }
}

function withAbsolutePaths(entry: JsonObject, folder: string): JsonObject {
  const copy = { ...entry }
  for (const field of FILE_FIELDS) {
    if (typeof entry[field] === 'string' && entry[field]) copy[field] = resolve(folder, entry[field])
  }
  // A bare name is looked up on PATH.
  if (isObject(entry.exec) && typeof entry.exec.command === 'string' && entry.exec.command.includes('/')) {
    copy.exec = { ...entry.exec, command: resolve(folder, entry.exec.command) }
  }
  return copy
}

/** The first file that has the name decides the whole entry. */
function findEntry(parts: Part[], section: Section, name: unknown): JsonObject | undefined {
  for (const { file, document } of parts) {
    const entries = document[`${section}s`]
    const entry: unknown = Array.isArray(entries) && entries.find((other) => valueAt(other, ['name']) === name)
    if (isObject(entry)) return withAbsolutePaths(isObject(entry[section]) ? entry[section] : {}, dirname(file))
  }
  return undefined
}

export async function readKubeconfig(choice: KubeconfigChoice): Promise<Kubeconfig> {
  const files = filesOf(choice.file)
  const parts = await Promise.all(files.map(readPart))
  const entry = (section: Section, name: unknown): JsonObject => {
    const found = findEntry(parts, section, name)
    if (!found) throw unusable(files, `it has no ${section} ${JSON.stringify(name ?? '')}`)
    return found
  }

  const contextName = choice.context || parts.map(({ document }) => document['current-context']).find(Boolean)
  if (typeof contextName !== 'string') throw unusable(files, 'it has no current context')
  const context = entry('context', contextName)
  const cluster = entry('cluster', context.cluster)
  const { server } = cluster
  if (typeof server !== 'string' || !/^https?:\/\//i.test(server) || !URL.canParse(server)) {
    throw unusable(files, `the server ${JSON.stringify(server ?? '')} is not a URL`)
  }
  const user = context.user ? entry('user', context.user) : {}
  return { files, contextName, context, cluster: { ...cluster, server }, user }
}

/** A whole kubeconfig whose one cluster, user and context share a name. */
export function kubeconfigDocument(name: string, { context, cluster, user }: Pick<Kubeconfig, Section>): JsonObject {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster }],
    contexts: [{ name, context: { ...context, cluster: name, user: name } }],
    users: [{ name, user }],
  }
}
