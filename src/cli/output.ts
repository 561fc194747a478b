import { printable } from '../runtime/log.js'
import { stringifyYaml } from '../runtime/yaml.js'

export type Format = 'json' | 'yaml'
export type Lines = readonly string[]

/** Much of what is printed was written by other users, so no line may carry a control character. */
export function print(lines: Lines): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''))
}

/** Prints `value` in the format that was asked for, or else the lines that are meant for people. */
export async function report(format: Format | undefined, value: unknown, lines: Lines): Promise<void> {
  if (!format) return print(lines)
  const text = format === 'json' ? JSON.stringify(value, null, 4) : await stringifyYaml(value)
  // Not through `print`: an escape would change the meaning of unquoted YAML.
  if (format === 'yaml') process.stdout.write(text)
  else print(text.split('\n'))
}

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
