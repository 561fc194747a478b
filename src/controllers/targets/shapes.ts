import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { shapesOf, type ShapeShelf } from '../../registry/orders/shape-shelf.js'
import type { Controller } from '../controller.js'

/** Removes the ClusterShapes that no target names any more. */
export const shapeController = (shelf: ShapeShelf): Controller => ({
  name: 'shapes',
  async start(context) {
    const workspaces = context.queue<string>((cluster) => shelf.collect(cluster, context.client))
    let isStarting = true
    await context.observe(syncTargetKind, ({ cluster, current, previous }) => {
      const kept = shapesOf(current?.object)
      if (isStarting || shapesOf(previous?.object).some((hash) => !kept.includes(hash))) workspaces.add(cluster)
    })
    isStarting = false
  },
})
