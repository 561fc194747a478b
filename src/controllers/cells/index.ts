import { cellKind } from '../../registry/kinds/own/cell.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { hasReason } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { Tally } from '../../runtime/tally.js'
import type { Controller } from '../controller.js'
import { Gathering } from '../gathering.js'
import { planCells } from './plan.js'

async function reconcileCells(client: LocalClient, cluster: string): Promise<void> {
  const planned = planCells(await client.list(syncTargetKind, { cluster }))
  for (const old of await client.list(cellKind, { cluster })) {
    const status = planned.get(old.metadata.name)?.status
    planned.delete(old.metadata.name)
    if (!status) await client.delete(cellKind, addressOf(cluster, old))
    else if (!jsonEqual(status, old.status)) await client.update(cellKind, cluster, { ...old, status })
  }
  for (const [name, cell] of planned) {
    await client.create(cellKind, cluster, { metadata: { name }, ...cell }).catch((error: unknown) => {
      // The workspace is being deleted.
      if (!hasReason(error, 'Forbidden')) throw error
    })
  }
}

/** Keeps a Cell for each type and ID that a workspace's targets name. */
export const cellController: Controller = {
  name: 'cells',
  async start(context) {
    const workspaces = context.queue<string>((cluster) => reconcileCells(context.client, cluster))
    const [counts, changed] = [new Tally(), new Gathering<string>(context, (cluster) => workspaces.add(cluster))]
    await context.observe(syncTargetKind, ({ cluster, current, previous }) => {
      counts.note(cluster, { current, previous })
      if (current?.object.spec.cells ?? previous?.object.spec.cells) changed.among(counts.of(cluster), cluster)
    })
    await context.observe(cellKind, ({ cluster, current, previous }) => {
      if (!current || !previous) workspaces.add(cluster)
    })
  },
}
