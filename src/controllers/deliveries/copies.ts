/** Pure: what the targets' reports say about an object. */
import type { KubeObject } from '../../../apis/meta.js'
import { isReady } from '../../../apis/workload/sync-target.js'
import { storageApi } from '../../registry/api.js'
import type { Copy, Kind } from '../../registry/kind.js'
import type { Wait } from '../../registry/orders/waiting.js'
import { applySchemaDefaults, pruneUnknown } from '../../registry/structural/index.js'
import { statusOfCopy } from '../../render/status.js'
import { clone, isObject, jsonEqual } from '../../runtime/json.js'
import type { Planned, Source } from './planned.js'

type Reported = Pick<Planned, 'delivery' | 'target' | 'isBehind'>

function copyOf(kind: Kind, { delivery: { spec, status }, target, isBehind }: Reported): Copy<KubeObject> {
  // A finished copy's result stays true, whatever becomes of its target.
  const isTrusted = isReady(target) || (spec.action === 'Hold' && status.phase === 'Synced')
  const { generation, replicas } = status.copy ?? {}
  return {
    target: spec.target,
    current: isTrusted && status.phase === 'Synced' && !isBehind,
    share: isBehind ? spec.share : (spec.replicas ?? spec.share),
    ...(isTrusted && { generation, replicas, status: statusOfCopy(kind, status.copy) }),
  }
}

/** Whether the target holds the object's present version, and that does its work there. */
export function isWorking({ kind, object }: Source, reported: Reported): boolean {
  const copy = copyOf(kind, reported)
  return copy.current && (kind.sync?.isReady?.(object, copy) ?? true)
}

/** The status that the object should have, if it should change. A leaving target counts only where no other does. */
export function newStatusOf({ kind, object }: Source, orders: readonly Planned[]): unknown {
  const counted = orders.filter(({ delivery }) => delivery.status.phase !== 'Skipped')
  const staying = counted.filter(({ leaving }) => !leaving)
  const copies = (staying.length > 0 ? staying : counted).map((order) => copyOf(kind, order))
  const sum = { status: clone(kind.sync?.addUp?.(object, copies)) }
  if (kind.custom && sum.status !== undefined) {
    // Compared as it would be stored, or a field that the schema prunes would be written again and again.
    const schema = storageApi(kind).version.schema()
    pruneUnknown(sum, schema)
    applySchemaDefaults(sum, schema)
  }
  return jsonEqual(sum.status, object.status) ? undefined : sum.status
}

/** Says so if the copy has a status that does not fit the hub's schema, and so counts for nothing. */
export function unreadableStatus({ kind }: Source, { delivery: { status } }: Planned): Wait | undefined {
  const { phase, copy } = status
  const hasStatus =
    phase === 'Synced' && kind.sync?.addUp && isObject(copy?.status) && Object.keys(copy.status).length > 0
  if (!hasStatus || statusOfCopy(kind, copy) !== undefined) return undefined
  return { phase, reason: 'InvalidStatus', message: `the hub cannot read the copy's status as ${copy.apiVersion}` }
}
