#!/usr/bin/env node
import { Command } from 'commander'
import { messageOf } from '../runtime/errors.js'
import { printable } from '../runtime/log.js'
import { clientOptions, examples } from './client-command.js'
import { addBind } from './commands/bind.js'
import { addCell } from './commands/cell.js'
import { addDemo } from './commands/demo.js'
import { addServe } from './commands/serve.js'
import { addStatus } from './commands/status.js'
import { addTarget } from './commands/target.js'
import { addWs } from './commands/ws.js'

const oneLine = (text: string): string => `${printable(text.trim().replace(/\s*\n\s*/g, ' '))}\n`

const program = new Command('cellplane')
  .description('One Kubernetes API endpoint in front of many clusters of different ages.')
  .configureOutput({ outputError: (text, write) => write(oneLine(`${text} (see --help)`)) })
  .addHelpText(
    'after',
    examples(
      'demo',
      'serve',
      'target add edge-1 --syncer-kubeconfig edge-1-syncer.kubeconfig',
      'bind compute --targets All',
      'status deployment/web --wait',
    ),
  )
for (const option of clientOptions()) program.addOption(option)
for (const add of [addServe, addDemo, addWs, addTarget, addCell, addBind, addStatus]) add(program)

// A reader such as `head` may leave before all is written, and a terminal may close while a server stops.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', ({ code }: NodeJS.ErrnoException) => {
    if (code !== 'EPIPE') process.exitCode = 1
  })
}

try {
  await program.parseAsync()
} catch (error) {
  process.stderr.write(oneLine(`error: ${messageOf(error)}`))
  process.exitCode = 1
}
