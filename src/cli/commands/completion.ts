import { Argument } from 'commander'
import type { CliCommand } from '../cli-command.js'
import { complete } from '../completion/candidates.js'
import { FILES, SCRIPTS } from '../completion/scripts.js'

const SETUP = `
To turn it on:
  bash   add to ~/.bashrc:                 eval "$(cellplane completion bash)"
  zsh    add to ~/.zshrc, after compinit:  eval "$(cellplane completion zsh)"
  fish   cellplane completion fish > ~/.config/fish/completions/cellplane.fish`

export function addCompletion(program: CliCommand): void {
  const { stdout } = program.terminal.io
  program
    .command('completion')
    .description("print a shell's script for completing commands and flags")
    .addArgument(new Argument('<SHELL>', 'the shell').choices(Object.keys(SCRIPTS)))
    .addHelpText('after', SETUP)
    .action((shell: keyof typeof SCRIPTS) => void stdout.write(`${SCRIPTS[shell]}\n`))
  program
    .command('__complete', { hidden: true })
    .argument('[WORD...]')
    .action((words: string[]) => {
      const found = complete(program, words)
      const lines = found === 'files' ? [FILES] : found.map((it) => `${it.word}\t${it.description ?? ''}`.trim())
      stdout.write(lines.map((line) => `${line}\n`).join(''))
    })
}
