import { printable } from '../runtime/log.js'

export type Format = 'json' | 'yaml'
export type Lines = readonly string[]

/** Several objects, as kubectl prints them. */
export const asList = (items: readonly unknown[]) => ({ apiVersion: 'v1', kind: 'List', items })

/** Aligns cells in columns. */
export function table(rows: readonly Lines[]): string[] {
  const cells = rows.map((row) => row.map(printable))
  const widths: number[] = []
  for (const row of cells) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)))
  return cells.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join('   ')
      .trimEnd(),
  )
}

/** A table under its heading, or nothing if it has no rows. */
export const headedTable = (heading: Lines, rows: readonly Lines[] = []): string[] =>
  rows.length > 0 ? table([heading, ...rows]) : []

export const indent = (lines: Lines): string[] => lines.map((line) => `  ${line}`)

/** A titled block after an empty line, or nothing if it has no lines. */
export const section = (title: string, lines: Lines): string[] =>
  lines.length > 0 ? ['', title, ...indent(lines)] : []

export const listed = (words: Lines | undefined): string => words?.join(',') || '<none>'

export const pairs = (map: Record<string, string> = {}): string =>
  listed(Object.entries(map).map(([key, value]) => `${key}=${value}`))

/** A word that can be pasted into a shell. */
export const shellWord = (word: string): string =>
  /^[\w./:@=,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`

/** How the user runs our programs. npm puts them on PATH only for what it starts itself. */
export const invocation = (program = 'cellplane'): string => (process.env.npm_command ? `npx ${program}` : program)

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`

const MOST_IN_A_LINE = 3

/** For a list that may be too long for a line. `-o` gives all of it. */
export function someOf(words: Lines): string {
  const rest = words.length - MOST_IN_A_LINE
  return words.slice(0, MOST_IN_A_LINE).join(', ') + (rest > 0 ? ` and ${rest} more` : '')
}

/** Such as `Deployment shop/web`. */
export const objectLabel = ({ kind, namespace, name }: { kind: string; namespace?: string; name: string }): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`
