/** Lets a CELLPLANE_* variable stand for each flag. Commander's own way takes `false` for true, and knows no lists. */
import { Command, InvalidArgumentError, type Option, type ParseOptionsResult } from 'commander'

export const VARIABLE_PREFIX = 'CELLPLANE_'

/** These decide what is destroyed, who has access or what runs, so a variable that is set for other ends must not. */
const BOUND_TO_COMMAND = ['yes', 'force', 'delete-workloads', 'keep-workloads', 'user', 'role', 'tunnel', 'image']

/** The names of a command and those above it, without the program's. */
export const commandPath = (command: Command): string[] =>
  command.parent ? [...commandPath(command.parent), command.name()] : []

export const takesValue = (option: Option): boolean => option.required || option.optional

export const isRepeatable = (option: Option): boolean => option.description.includes('(repeatable')

/** `--version` has none: images and scripts set CELLPLANE_VERSION for their own ends. */
export function variableOf(command: Command, option: Option): string | undefined {
  if (option.name() === 'version') return undefined
  const words = [...(BOUND_TO_COMMAND.includes(option.name()) ? commandPath(command) : []), option.name()]
  return VARIABLE_PREFIX + words.join('_').replaceAll('-', '_').toUpperCase()
}

function isOn(text: string): boolean {
  if (/^(true|1|yes|on)$/i.test(text)) return true
  if (/^(false|0|no|off)$/i.test(text)) return false
  throw new InvalidArgumentError('Expected true or false.')
}

/** One a line, for values that hold commas themselves. */
const itemsOf = (text: string): string[] =>
  text.split(text.includes('\n') ? '\n' : ',').flatMap((item) => item.trim() || [])

/** Undefined where the text amounts to leaving the flag out. */
function valueOf(option: Option, text: string): unknown {
  if (!takesValue(option)) return isOn(text) ? !option.negate : undefined
  const items = isRepeatable(option) ? itemsOf(text) : [text]
  return items.reduce<unknown>((earlier, item) => (option.parseArg ? option.parseArg(item, earlier) : item), undefined)
}

/** The command line wins over a variable, and an empty variable counts as unset. */
export class CommandWithVariables extends Command {
  override parseOptions(args: string[]): ParseOptionsResult {
    const parsed = super.parseOptions(args)
    if (!parsed.unknown.some((word) => word === '--help' || word === '-h')) {
      for (const option of this.options) this.#readVariable(option)
    }
    return parsed
  }

  #readVariable(option: Option): void {
    const [name, key] = [variableOf(this, option), option.attributeName()]
    const text = name && process.env[name]
    if (!text || this.getOptionValueSource(key) === 'cli') return
    try {
      const value = valueOf(option, text)
      if (value !== undefined) this.setOptionValueWithSource(key, value, 'env')
    } catch (error) {
      if (!(error instanceof InvalidArgumentError)) throw error
      this.error(`error: the variable ${name}=${JSON.stringify(text)} is invalid. ${error.message}`)
    }
  }
}
