/** Writes the end of docs/cli.md from the programs' own commands. */
import { readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { Command, Option } from 'commander'
import { programFor } from '../src/cli/program.js'
import { Terminal } from '../src/cli/terminal.js'
import { commandPath, variableOf } from '../src/runtime/command-line/environment.js'
import { syncerCommand } from '../syncer/command.js'

export const PAGE = fileURLToPath(new URL('../docs/cli.md', import.meta.url))
const MARK = '<!-- `npm run docs` writes what follows. -->'

function withDescendants(command: Command): Command[] {
  const children = command.createHelp().visibleCommands(command)
  return [command, ...command.commands.filter((child) => children.includes(child)).flatMap(withDescendants)]
}

/** Of both programs. */
export function allCommands(): Command[] {
  const { stdin, stdout, stderr } = process
  const terminal = new Terminal({ stdin, stdout, stderr, stopSignal: () => AbortSignal.abort() })
  return [programFor(terminal), syncerCommand()].flatMap(withDescendants)
}

const sentence = (text: string) =>
  `${text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/(?<![`\w])--[a-z][\w-]*/g, '`$&`')}.`

function row(command: Command, option: Option): string {
  const variable = variableOf(command, option)
  const meaning = command
    .createHelp()
    .optionDescription(option)
    .replace(/"([\w.-]+)"/g, '$1')
  const cells = [`\`${option.flags.replace(/[<>]/g, '')}\``, variable ? `\`${variable}\`` : '', sentence(meaning)]
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}

const programOf = (command: Command): string => (command.parent ? programOf(command.parent) : command.name())

export function flagReference(): string {
  const tables = new Map<string, string[]>()
  return allCommands()
    .filter(({ options }) => options.length > 0)
    .map((command) => {
      const title = [programOf(command), ...commandPath(command)].join(' ')
      const rows = command.options.map((option) => row(command, option))
      const shared = (earlier: string[]) => rows.filter((one) => earlier.includes(one))
      // The commands that run a hub have most of their flags in common.
      const [like, earlier = []] = [...tables].find(([, earlier]) => shared(earlier).length > 10) ?? []
      const lacking = earlier.filter((one) => !rows.some((own) => own.split(' | ')[0] === one.split(' | ')[0]))
      const but = lacking.map((one) => `\`${/--[\w-]+/.exec(one)?.[0]}\``).join(', ')
      tables.set(title, rows)
      return [
        `### ${title}\n`,
        ...(like ? [`It also takes the flags of \`${like}\`${but && `, but for ${but}`}.\n`] : []),
        '| Flag | Variable | Meaning |\n|---|---|---|',
        ...rows.filter((one) => !earlier.includes(one)),
      ].join('\n')
    })
    .join('\n\n')
}

export const withReference = (page: string): string => `${page.split(MARK)[0]}${MARK}\n\n${flagReference()}\n`

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, withReference(readFileSync(PAGE, 'utf8')))
