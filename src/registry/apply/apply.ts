import type { KubeObject } from '../../../apis/meta.js'
import { errors } from '../../runtime/errors.js'
import { clone, jsonEqual, valueAt, type JsonObject } from '../../runtime/json.js'
import { typeText } from '../patch/go-text.js'
import { fieldsOf } from './compare.js'
import { configurationProblem } from './configuration.js'
import { refuseConflicts } from './conflicts.js'
import { emptyObject, typeIn, withoutIgnored, withoutManagedFields, type FieldContext } from './context.js'
import { difference, intersection, isEmpty, NOTHING } from './field-set.js'
import type { FieldType } from './field-type.js'
import { appliedClientSide, recordLastApplied } from './last-applied.js'
import { merge } from './merge.js'
import { BEFORE_FIRST_APPLY, decodeOwners, encodeOwners, ownerId, type Owner } from './owners.js'
import { prune } from './prune.js'
import { changesBetween, fitToSchemas, ownable, release, type ChangesIn } from './transfer.js'
import { ownersAfterUpdate } from './update.js'

interface ApplyContext extends FieldContext {
  force: boolean
}

/**
 * Server-side apply: a fresh object in the request's version, with its managedFields, yet to be coerced and defaulted.
 * The caller has checked the configuration's apiVersion and kind.
 */
export function applyConfiguration(
  live: KubeObject | undefined,
  configuration: JsonObject,
  context: ApplyContext,
): KubeObject {
  const { manager, apiVersion, subresource } = context
  const type = typeIn(apiVersion, context)
  checkConfiguration(configuration, type)
  const before = live ? withoutManagedFields(live) : emptyObject(String(configuration.kind), context)
  const fields = withoutIgnored(fieldsOf(configuration, type), context)
  const applier: Owner = { manager, operation: 'Apply', apiVersion, subresource, fields }
  const owners = live ? ownersBeforeApply(live, context) : []
  const id = ownerId(applier)
  const last = owners.find((owner) => ownerId(owner) === id)
  const others = owners.filter((owner) => owner !== last)

  const merged = merge(before, configuration, type) as KubeObject
  const after = last ? prune(merged, last, [applier, ...others], context) : merged
  const changesIn = changesBetween(before, after, context)
  if (!context.force) checkConflicts(others, changesIn, before, context)

  const time = jsonEqual(before, after) ? last?.time : context.now
  const entry = { ...applier, time, fields: ownable(fields) }
  const managedFields = encodeOwners([...release(others, changesIn), ...(isEmpty(entry.fields) ? [] : [entry])])
  const result = clone(after)
  result.metadata = { ...result.metadata, ...(managedFields && { managedFields }) }
  if (manager === 'kubectl') recordLastApplied(result, configuration)
  return result
}

function checkConfiguration(configuration: JsonObject, type: FieldType): void {
  const metadata = (field: string) => valueAt(configuration, ['metadata', field])
  if (Array.isArray(metadata('managedFields'))) throw errors.badRequest('metadata.managedFields must be nil')
  const problem = configurationProblem(configuration, type)
  if (!problem) return
  const names = [metadata('namespace'), metadata('name')].map((name) => (typeof name === 'string' ? name : ''))
  const subject = `${names.join('/')}; ${typeText(configuration)}`
  throw errors.badRequest(`failed to create typed patch object (${subject}): ${problem}`)
}

function ownersBeforeApply(live: KubeObject, context: FieldContext): Owner[] {
  const owners = decodeOwners(live.metadata.managedFields)
  if (owners.length > 0) return fitToSchemas(owners, context)
  const empty = emptyObject(live.kind, context)
  return ownersAfterUpdate([], empty, withoutManagedFields(live), { ...context, manager: BEFORE_FIRST_APPLY })
}

function checkConflicts(others: readonly Owner[], changesIn: ChangesIn, live: KubeObject, context: FieldContext): void {
  const losers = others
    .map((owner) => ({ ...owner, fields: intersection(owner.fields, changesIn(owner.apiVersion).changed) }))
    .filter(({ fields }) => !isEmpty(fields))
  if (losers.length === 0) return
  const excused = context.manager === 'kubectl' ? appliedClientSide(live, typeIn(context.apiVersion, context)) : NOTHING
  refuseConflicts(losers.map((owner) => ({ ...owner, fields: difference(owner.fields, excused) })))
}
