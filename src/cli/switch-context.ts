import { access, chmod, constants, readFile, realpath, stat } from 'node:fs/promises'
import { isMap, isSeq, parseDocument, type Document } from 'yaml'
import { messageOf } from '../runtime/errors.js'
import type { JsonObject } from '../runtime/json.js'
import type { Kubeconfig } from '../runtime/kubeconfig-files.js'
import { writePrivateFile } from '../runtime/kubeconfig.js'
import { yamlText } from '../runtime/yaml.js'

/** The name that kcp's `kubectl ws` uses for the same purpose, so that the two can take turns. */
const ENTRY_NAME = 'workspace.kcp.io/current'

function setEntry(document: Document, section: 'cluster' | 'context', value: JsonObject): void {
  const entry = { name: ENTRY_NAME, [section]: value }
  const entries = document.get(`${section}s`)
  if (!isSeq(entries) || entries.items.length === 0) return document.set(`${section}s`, document.createNode([entry]))
  const at = entries.items.findIndex((item) => isMap(item) && item.get('name') === ENTRY_NAME)
  entries.set(at < 0 ? entries.items.length : at, document.createNode(entry, { aliasDuplicateObjects: false }))
}

function edited(text: string, { cluster, context }: Kubeconfig, server: string): string {
  const document = parseDocument(text, { compat: 'yaml-1.1', merge: true, uniqueKeys: false })
  setEntry(document, 'cluster', { ...cluster, server })
  setEntry(document, 'context', { ...context, cluster: ENTRY_NAME })
  document.set('current-context', ENTRY_NAME)
  if (/^\s*\{\s*"/.test(text)) return `${JSON.stringify(document.toJS(), null, 2)}\n`
  return document.toString({ lineWidth: 0, indentSeq: !/^- /m.test(text) })
}

/**
 * Makes `server` current through a context of our own, so that the user's contexts keep their meaning. It goes into
 * the first file, which overrules the others. Comments, a symbolic link and the file's mode are kept.
 */
export async function switchContext(kubeconfig: Kubeconfig, server: string): Promise<void> {
  try {
    const file = await realpath(kubeconfig.files[0])
    await access(file, constants.W_OK)
    const stats = await stat(file)
    if (!stats.isFile()) throw new Error('it is not a regular file')
    const text = yamlText(await readFile(file)).replace(/^\uFEFF/, '')
    const lineEnd = text.includes('\r\n') ? '\r\n' : '\n'
    await writePrivateFile(file, edited(text.replace(/\r\n?/g, '\n'), kubeconfig, server).replaceAll('\n', lineEnd))
    await chmod(file, stats.mode)
  } catch (error) {
    const hint = '`cellplane ws kubeconfig PATH` prints a separate one'
    throw new Error(`cannot change the kubeconfig ${kubeconfig.files[0]}: ${messageOf(error)}; ${hint}`, {
      cause: error,
    })
  }
}
