import type { CliCommand } from '../../cli-command.js'
import { addAdd } from './add.js'
import { addCredentials } from './credentials.js'
import { addDrain } from './drain.js'
import { addPause } from './pause.js'
import { addPrune } from './prune.js'
import { addRemove } from './remove.js'
import { addShow } from './show.js'

export function addTarget(program: CliCommand): void {
  const target = program
    .command('target')
    .description('join physical clusters to the current workspace, look after them, and let them go')
    .examples(
      'target add edge-1 --cell network=vpc-1 --syncer-kubeconfig edge-1-syncer.kubeconfig',
      'target describe edge-1',
      'target drain edge-1',
      'target remove edge-1 --keep-workloads',
    )
  for (const add of [addAdd, addShow, addDrain, addPause, addPrune, addRemove, addCredentials]) add(target)
}
