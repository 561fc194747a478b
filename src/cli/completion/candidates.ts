/** Pure: what may come next on a command line, by the tree of commands. */
import type { Argument, Command, Option } from 'commander'
import { takesValue } from '../../runtime/command-line/environment.js'

interface Candidate {
  word: string
  description?: string
}

/** With `files`, the shell knows better. */
type Completion = Candidate[] | 'files'

function valuesOf(input: Option | Argument | undefined): Completion {
  if (input?.argChoices) return input.argChoices.map((word) => ({ word }))
  return input && /\b(FILE|DIR)\b/.test('flags' in input ? input.flags : input.name()) ? 'files' : []
}

function startingWith(start: string, completion: Completion): Completion {
  return completion === 'files' ? completion : completion.filter(({ word }) => word.startsWith(start))
}

/** `words` follow the program's name. The last is the one being typed, and may be empty. */
export function complete(program: Command, words: readonly string[]): Completion {
  let command = program
  let awaitsValue: Option | undefined
  let operands = 0
  const find = (flag: string) =>
    [...command.options, ...program.options].find(({ long, short }) => flag === long || flag === short)

  for (const word of words.slice(0, -1)) {
    const child = command.commands.find((it) => it.name() === word)
    const option = find(word)
    if (awaitsValue) awaitsValue = undefined
    else if (word.startsWith('-')) awaitsValue = option && takesValue(option) ? option : undefined
    else if (child) command = child
    else if (word !== 'help' || command.commands.length === 0) operands++
  }

  const typed = words.at(-1) ?? ''
  if (awaitsValue) return startingWith(typed, valuesOf(awaitsValue))
  const [, flag, value = ''] = /^(--[^=]+)=(.*)$/.exec(typed) ?? []
  if (flag) return startingWith(value, valuesOf(find(flag)))

  const help = command.createHelp()
  if (typed.startsWith('-')) {
    const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)]
    const flags = options.flatMap(({ long, description }) => (long ? { word: long, description } : []))
    return startingWith(typed, flags)
  }
  if (command.commands.length > 0) {
    const children = help.visibleCommands(command).map((it) => ({ word: it.name(), description: it.description() }))
    return operands > 0 ? [] : startingWith(typed, children)
  }
  return startingWith(typed, valuesOf(command.registeredArguments[operands]))
}
