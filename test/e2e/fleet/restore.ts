/** A hub that comes back from a backup or a disk snapshot, under a syncer that has kept running or has not. */
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cellplaneFor } from '../../support/cli.js'
import { restartableHub } from '../../support/fleet.js'
import { refuseWith } from '../../support/loopback.js'
import { scratchDir } from '../../support/process.js'
import { syncPair } from '../../support/synced-pair.js'
import { configMap } from '../../support/workloads.js'

async function start(t, fleet) {
  const hub = await restartableHub(t)
  const pair = await syncPair(t, fleet, { hub })
  const namespace = await pair.namespace()
  for (const name of ['edited', 'deleted']) await namespace.onHub.create('configmaps', configMap(name))
  await Promise.all(['edited', 'deleted'].map((name) => namespace.delivered('ConfigMap', name)))
  const kubeconfig = join(scratchDir(), 'kubeconfig')
  writeFileSync(kubeconfig, readFileSync(pair.workspace.kubeconfig))
  const cellplane = cellplaneFor(kubeconfig)

  /** Runs `putBack`, and gives what `target resume` lists. Until then the cluster has seen no write. */
  async function changesAfter(putBack) {
    const from = pair.toCluster.requests.length
    await putBack()
    await pair.untilCondition('Paused', /restored from a backup/)
    const { changes } = await cellplane.json('target resume edge --dry-run')
    const isWrite = ({ method, url }) => method !== 'GET' && !url.includes('dryRun=All')
    t.strictSame(pair.toCluster.requests.slice(from).filter(isWrite), [])
    return changes.map(({ action, name }) => `${action} ${name}`).sort()
  }
  return { ...namespace, hub, pair, cellplane, changesAfter }
}

export default {
  async 'after a restore a syncer pauses until it is resumed, also if no stamp has moved'(t, fleet) {
    const { hub, pair, cellplane, changesAfter, onHub, onCluster } = await start(t, fleet)
    const file = join(scratchDir(), 'hub.backup')
    async function restore() {
      const dataDir = scratchDir()
      await cellplaneFor(undefined)(`restore ${file} --data-dir ${dataDir}`)
      await hub.restart(() => dataDir)
    }
    await cellplane(`backup ${file}`)
    t.strictSame(await changesAfter(restore), [])
    t.match(await cellplane('target resume edge --yes'), 'Target edge is resumed.')

    // This backup holds the agreement to a takeover.
    await cellplane(`backup ${file}`)
    await onHub.delete('configmaps/deleted')
    await onCluster.untilGone('configmaps/deleted')
    await pair.stop()
    t.strictSame(await changesAfter(() => restore().then(() => pair.start())), ['Create deleted'])
    await cellplane('target resume edge --yes')
    await onCluster.until('configmaps/deleted')
  },

  async 'a new syncer notices a data folder that is put back after nothing but a removal'(t, fleet) {
    const { hub, pair, cellplane, changesAfter, onHub, onCluster } = await start(t, fleet)
    async function changesAfterUndoing(removal) {
      const snapshot = scratchDir()
      await hub.restart((dataDir) => cpSync(dataDir, snapshot, { recursive: true }))
      await removal()
      await onCluster.untilGone('configmaps/deleted')
      await pair.stop()
      const changes = await changesAfter(() => hub.restart(() => snapshot).then(() => pair.start()))
      await cellplane('target resume edge --yes')
      await onCluster.until('configmaps/deleted')
      return changes
    }
    t.strictSame(await changesAfterUndoing(() => onHub.delete('configmaps/deleted')), ['Create deleted'])
    async function releaseAndDelete() {
      await onHub.patch('configmaps/deleted', { metadata: { annotations: { 'cellplane.dev/skip-sync': 'true' } } })
      await onCluster.until('configmaps/deleted', ({ metadata }) => !metadata.labels?.['cellplane.dev/target-uid'])
      await onCluster.delete('configmaps/deleted')
    }
    t.strictSame(await changesAfterUndoing(releaseAndDelete), ['Create deleted'])

    pair.toCluster.setFault(refuseWith(403, ({ url }) => url.includes('/kube-public')))
    await pair.restart()
    await onHub.delete('configmaps/deleted')
    await onCluster.untilGone('configmaps/deleted')
    t.match(
      pair.logs.join(''),
      /annotating the namespace kube-public.* fails/,
      'a cluster that refuses the record is served',
    )
  },

  async 'a running syncer notices a data folder that is put back'(t, fleet) {
    const { hub, cellplane, changesAfter, onHub, onCluster, delivered } = await start(t, fleet)
    const snapshot = scratchDir()
    await hub.restart((dataDir) => cpSync(dataDir, snapshot, { recursive: true }))
    await onHub.patch('configmaps/edited', { data: { a: '2' } })
    await onHub.delete('configmaps/deleted')
    await onHub.create('configmaps', configMap('later'))
    await onCluster.until('configmaps/edited', ({ data }) => data.a === '2')
    await Promise.all([onCluster.untilGone('configmaps/deleted'), delivered('ConfigMap', 'later')])

    const changes = await changesAfter(() => hub.restart(() => snapshot))
    t.strictSame(changes, ['Create deleted', 'Stray later', 'Update edited'])
    await cellplane('target resume edge --yes')
    await onCluster.until('configmaps/edited', ({ data }) => data.a === '1')
    t.ok(await onCluster.get('configmaps/later'))
  },
}
