/** Replaces what two correct servers cannot agree on by placeholders that keep "the same as before, or not". */
import type { Step, Transcript } from './session.js'

const uid = /\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g
const time = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g
const youngAge = /\b(\d+m)?\d+s\b/g
const recentMs = 3600_000

const isObject = (value) => typeof value === 'object' && value !== null
const isBuiltIn = (apiVersion: string) => /^([^.]+|[^/]+\.k8s\.io\/.+)$/.test(apiVersion)

function numbering(label: string) {
  const seen = new Map<string, string>()
  return (value: string) => seen.get(value) ?? seen.set(value, `<${label} ${seen.size + 1}>`).get(value)
}

function visit(value, action: (object) => void): void {
  if (!isObject(value)) return
  action(value)
  for (const child of Object.values(value)) visit(child, action)
}

/** Generated names and allocated addresses. */
function chosenByServer(steps: Step[], sent: string): Map<string, string> {
  const chosen = new Map<string, string>()
  const [nameNumber, addressNumber] = [numbering('generated'), numbering('address')]
  visit(steps, ({ generateName, name, clusterIP }) => {
    if (typeof generateName === 'string' && typeof name === 'string' && !sent.includes(`"${name}"`)) {
      chosen.set(name, name.replace(/[a-z0-9]{5}$/, nameNumber(name)))
    }
    if (/^[\d.]+$/.test(clusterIP) && !sent.includes(`"${clusterIP}"`)) chosen.set(clusterIP, addressNumber(clusterIP))
  })
  return chosen
}

/** kube-apiserver quotes an invalid structure as its internal Go type, which is no part of the API. */
function withoutQuotedStructures(message: string): string {
  const start = /(?:Invalid|Duplicate) value: (?=\{|\[\{|[\w.*&[\]]+[{(])/.exec(message)
  if (!start) return message
  const from = start.index + start[0].length
  let depth = 0
  for (const { 0: token, index } of message.slice(from).matchAll(/"(?:[^"\\]|\\.)*"|[[{(]|[\]})]/g)) {
    depth += Number('[{('.includes(token)) - Number(']})'.includes(token))
    const rest = message.slice(from + index + token.length)
    if (depth === 0 && /^($|[:,\]])/.test(rest)) {
      return `${message.slice(0, from)}<structure>${withoutQuotedStructures(rest)}`
    }
  }
  return message
}

function tidyStatus(status, causesInAnyOrder: boolean): void {
  // kube-apiserver runs some checks twice, and then lists their causes twice.
  const causes = [...new Map(status.details?.causes?.map((cause) => [JSON.stringify(cause), cause])).values()]
  if (causes.length > 0) status.details.causes = causes
  for (const cause of causes.filter(({ message }) => message?.includes('\n'))) {
    // What follows the first line is a diff of Go values.
    const [firstLine] = cause.message.split('\n')
    status.message = status.message.replace(cause.message, () => firstLine)
    cause.message = firstLine
  }
  for (const holder of [status, ...causes].filter(({ message }) => message)) {
    holder.message = withoutQuotedStructures(holder.message)
    if (/resource ?version/i.test(holder.message)) holder.message = holder.message.replace(/(?<=[ ("])\d+\b/g, '<n>')
  }
  if (causesInAnyOrder && causes.length > 1) {
    sortBy(causes, ({ field, message }) => `${field} ${message}`)
    status.message = status.message
      .split(/, |[[\]]/)
      .sort()
      .join(' | ')
  }
}

function tidyTable({ columnDefinitions, rows }): void {
  for (const column of columnDefinitions ?? []) delete column.description
  for (const row of rows ?? []) {
    row.cells = row.cells.map((cell) => (typeof cell === 'string' ? cell.replace(youngAge, '<age>') : cell))
  }
}

function tidyMetadata(metadata, versionNumber: (version: string) => string): void {
  // The version of a list or a bookmark moves with every other write to the server.
  if (metadata.resourceVersion) {
    metadata.resourceVersion = metadata.name ? versionNumber(metadata.resourceVersion) : '<version>'
  }
  if (metadata.continue) metadata.continue = '<token>'
  // Their order depends on whether a second has passed between two writes.
  if (Array.isArray(metadata.managedFields)) {
    sortBy(metadata.managedFields, (entry) =>
      [entry.operation, entry.manager, entry.apiVersion, entry.subresource].join(),
    )
  }
}

function sortBy<T>(items: T[], key: (item: T) => string): void {
  items.sort((a, b) => key(a).localeCompare(key(b)))
}

/** Sorts keys and rewrites text. Go clients read a null as an absent field, except in a custom resource. */
function rewrite(value, rewriteText: (text: string) => string, keepsNulls = false) {
  if (typeof value === 'string') return rewriteText(value)
  if (Array.isArray(value)) return value.map((item) => rewrite(item, rewriteText, keepsNulls))
  if (!isObject(value)) return value
  keepsNulls ||= typeof value.apiVersion === 'string' && !isBuiltIn(value.apiVersion)
  const entries = Object.entries(value).filter(([, child]) => child !== undefined && (keepsNulls || child !== null))
  sortBy(entries, ([key]) => key.replace(uid, ''))
  return Object.fromEntries(entries.map(([key, child]) => [rewriteText(key), rewrite(child, rewriteText, keepsNulls)]))
}

export function normalize({ steps: recorded, sent, causesInAnyOrder }: Transcript): Step[] {
  const steps = structuredClone(recorded)
  const [uidNumber, versionNumber] = [numbering('uid'), numbering('version')]
  const chosen = chosenByServer(steps, sent)
  visit(steps, (object) => {
    if (object.kind === 'Status') tidyStatus(object, causesInAnyOrder)
    if (object.kind === 'Table') tidyTable(object)
    if (isObject(object.metadata)) tidyMetadata(object.metadata, versionNumber)
  })
  const rewriteText = (text: string) =>
    text
      .replace(uid, uidNumber)
      .replace(/[\w.-]+/g, (word) => chosen.get(word) ?? word)
      .replace(time, (found, fraction = '') =>
        Math.abs(Date.parse(found) - Date.now()) < recentMs ? `<time${fraction.replace(/\d/g, '0')}>` : found,
      )
  return steps.map(({ label, answer }) => ({ label, answer: rewrite(answer, rewriteText) }))
}
