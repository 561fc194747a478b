import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { printable } from '../runtime/log.js'
import { stringifyYaml } from '../runtime/yaml.js'
import type { Format, Lines } from './output.js'

/** What one run of the program is connected to. */
export interface Io {
  stdin: Readable & { isTTY?: boolean }
  stdout: { write(text: string): unknown }
  stderr: { write(text: string): unknown; isTTY?: boolean }
  /** Aborts when a server should stop. Only servers ask for it, so that Ctrl-C ends other commands at once. */
  stopSignal(): AbortSignal
}

/** Much of what is printed was written by other users, so no line may carry a control character. */
const textOf = (lines: Lines): string => lines.map((line) => `${printable(line)}\n`).join('')

/** Results go to standard output. Progress, questions and errors go to standard error, so that they spoil no pipe. */
export class Terminal {
  #shown = new Set<string>()

  constructor(readonly io: Io) {}

  print(lines: Lines): void {
    this.io.stdout.write(textOf(lines))
  }

  /** Prints `value` in the format that was asked for, or else the lines that are meant for people. */
  async report(format: Format | undefined, value: unknown, lines: Lines): Promise<void> {
    if (!format) return this.print(lines)
    if (format === 'json') return this.print(JSON.stringify(value, null, 4).split('\n'))
    // Not through `print`: an escape would change the meaning of unquoted YAML.
    this.io.stdout.write(await stringifyYaml(value))
  }

  tell(lines: Lines): void {
    this.io.stderr.write(textOf(lines))
  }

  /** Takes how things stand, and tells only the lines that have changed since the last call. */
  progress(lines: Lines): void {
    this.tell(lines.filter((line) => !this.#shown.has(line)))
    this.#shown = new Set(lines)
  }

  fail(message: string): void {
    this.tell([message.trim().replace(/\s*\n\s*/g, ' ')])
  }

  /** Whether a person is at standard input. */
  get isInteractive(): boolean {
    return this.io.stdin.isTTY === true
  }

  /** Anything but a yes, the end of the input too, is a no. */
  async confirm(question: string): Promise<boolean> {
    this.io.stderr.write(`${printable(question)} [y/N] `)
    const answers = createInterface({ input: this.io.stdin })
    try {
      for await (const answer of answers) return /^y(es)?$/i.test(answer.trim())
      return false
    } finally {
      answers.close()
    }
  }

  readInput(): Promise<Buffer> {
    return buffer(this.io.stdin)
  }
}
