/**
 * Runs every case in `fleet/` on one hub and one pair of real clusters. A file there exports `{name: (t, fleet) => …}`,
 * and each case keeps to workspaces and namespaces of its own. FLEET_ONLY selects cases by a pattern on `file/name`.
 */
import { readdirSync } from 'node:fs'
import t from 'tap'
import { RELEASES, startFleet } from '../support/fleet.js'
import { controlPlaneTools, skipWithout } from '../support/tools.js'

const managers = RELEASES.map((release) => `kube-controller-manager-${release}`)
const skip = await skipWithout(
  ...controlPlaneTools(...RELEASES),
  ...managers,
  'kubectl-1.34',
  'kubectl-1.24',
  'helm-3',
  'helm-4',
)
const only = new RegExp(process.env.FLEET_ONLY ?? '')

t.test('on real clusters', { skip }, async (t) => {
  const fleet = await startFleet()
  t.teardown(fleet.stop)
  // Cases mostly wait, so several run at once.
  t.jobs = 3
  for (const file of readdirSync(new URL('fleet', import.meta.url))) {
    for (const [name, run] of Object.entries((await import(`./fleet/${file}`)).default)) {
      const title = `${file.replace(/\.ts$/, '')}/${name}`
      if (only.test(title)) void t.test(title, { buffered: true, timeout: 180_000 }, (t) => run(t, fleet))
    }
  }
})
