import { readdirSync } from 'node:fs'
import { examplePath } from '../../src/runtime/package-files.js'
import { eventually } from '../support/eventually.js'
import { startTestHub } from '../support/hub.js'
import { kubectlFor } from '../support/kubectl.js'
import t from '../support/tap.js'
import { skipWithout } from '../support/tools.js'

// What each example goes on to do is tested with its feature. This leaves none out.
t.test(
  'kubectl applies every example, with no unknown field',
  { skip: await skipWithout('kubectl-1.34') },
  async (t) => {
    const hub = await startTestHub()
    t.teardown(hub.stop)
    const kubectl = await kubectlFor(hub.kubeconfig)
    // Some need a namespace or a kind that a later one makes.
    const applied = await eventually('all examples are applied', () =>
      kubectl(['apply', '--validate=strict', '-o', 'name', '-f', examplePath('')]),
    )
    t.ok(applied.trim().split('\n').length > readdirSync(examplePath('')).length)
  },
)
