import type { Kind } from '../kind.js'
import { crdKind } from './apiextensions/index.js'
import { assignmentKind, clusterShapeKind, deliveryBodyKind, deliveryKind } from './own/delivery.js'
import { locationKind, placementKind } from './own/placement.js'
import { syncTargetKind } from './own/sync-target.js'
import { logicalClusterKind, workspaceKind } from './own/workspace.js'
import { standardKinds } from './standard.js'
import { workloadKinds } from './workloads/index.js'

/** Kubernetes' own kinds. */
export const builtInKinds: readonly Kind[] = [...standardKinds, ...workloadKinds, crdKind]

/** The kinds of the `kubernetes` export. */
export const exportedKinds: readonly Kind[] = builtInKinds.filter((kind) => kind.sync)

/** What every workspace of a hub has. */
export const hubKinds: readonly Kind[] = [
  ...builtInKinds,
  workspaceKind,
  logicalClusterKind,
  syncTargetKind,
  locationKind,
  placementKind,
  assignmentKind,
  deliveryKind,
  deliveryBodyKind,
  clusterShapeKind,
]
