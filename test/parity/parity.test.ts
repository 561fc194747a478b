/**
 * Sends the same requests to a hub workspace and to a real Kubernetes 1.34, and compares the answers.
 *
 *   PARITY_ONLY=<regex>        runs only the cases whose `area/name` matches
 *   PARITY_KUBECONFIG=<file>   uses a reference that is already running, with the flags in reference.ts
 *   PARITY_SHOW=1              prints what the reference answered
 */
import { startTestHub } from '../support/hub.js'
import { skipWithout } from '../support/tools.js'
import { connect, loadCases, runCase } from './harness.js'
import { normalize } from './normalize.js'
import { referenceTools, startReference } from './reference.js'
import t from '../support/tap.js'

const { PARITY_ONLY, PARITY_KUBECONFIG, PARITY_SHOW } = process.env
const casesAtOnce = 12
const timeout = 400_000
const skip = !PARITY_KUBECONFIG && (await skipWithout(...referenceTools))

t.test('a workspace answers as kube-apiserver does', { skip, timeout }, async (t) => {
  const [{ cases, broken }, reference, hub] = await Promise.all([
    loadCases(new RegExp(PARITY_ONLY ?? '')),
    PARITY_KUBECONFIG ? { kubeconfig: PARITY_KUBECONFIG, stop() {} } : startReference(),
    startTestHub(),
  ])
  const servers = { real: connect(reference.kubeconfig), hub: connect((await hub.workspace()).kubeconfig) }
  t.teardown(async () => {
    await Promise.all([servers.real.close(), servers.hub.close()])
    await Promise.all([reference.stop(), hub.stop()])
  })
  if (!PARITY_ONLY || cases.length === 0) t.strictSame(broken, [], 'every case file loads')
  t.not(cases.length, 0, 'there are cases to run')

  const waiting = cases.values()
  async function work() {
    for (const [name, found] of waiting) {
      const { real, problems } = await runCase(found, servers)
      t.equal(problems.length, 0, name, { diagnostic: false })
      const shown = PARITY_SHOW ? normalize(real).map(({ label, answer }) => `${label} ${JSON.stringify(answer)}`) : []
      for (const line of [...problems, ...shown]) t.comment('%s', line)
    }
  }
  await Promise.all(Array.from({ length: casesAtOnce }, work))
  t.strictSame(
    hub.logs.filter((line) => line.includes(' ERROR ')),
    [],
    'the hub logs no error',
  )
})
