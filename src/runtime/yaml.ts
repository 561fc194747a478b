import { isUtf8 } from 'node:buffer'
import { errors } from './errors.js'
import type { YamlDocument } from './yaml/values.js'

/** The library takes seconds and hundreds of megabytes over a large text, so those are read in a process of their own. */
const LONGEST_READ_IN_PLACE = 24 * 1024

/** Each document that is not empty, as kubectl reads it. Throws a BadRequest that names the line or the limit. */
export async function parseYamlDocuments(text: string): Promise<unknown[]> {
  const documents = await readYamlDocuments(text, Number.MAX_SAFE_INTEGER)
  return documents.map(({ value }) => value)
}

/** The first `most` documents that are not empty, each with the keys that it repeats. */
export async function readYamlDocuments(text: string, most: number): Promise<YamlDocument[]> {
  if (text.length > LONGEST_READ_IN_PLACE) return (await import('./yaml/apart.js')).readApart({ text, most })
  return (await import('./yaml/read.js')).readDocuments({ text, most })
}

export async function stringifyYaml(value: unknown): Promise<string> {
  return (await import('./yaml/write.js')).writeDocument(value)
}

/** The text of a YAML file: UTF-8, or UTF-16 with a byte order mark, which is what PowerShell writes. */
export function yamlText(bytes: Buffer): string {
  const mark = bytes.length >= 2 && bytes.length % 2 === 0 ? bytes.readUInt16BE() : 0
  if (mark === 0xfffe) return bytes.toString('utf16le')
  if (mark === 0xfeff) return Buffer.from(bytes).swap16().toString('utf16le')
  if (!isUtf8(bytes) || bytes.includes(0)) throw errors.badRequest('yaml: the text is not UTF-8; save it as UTF-8')
  return bytes.toString()
}
