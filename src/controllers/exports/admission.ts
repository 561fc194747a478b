/** What writes to exports, bindings, conversions and bound objects must satisfy beyond their own fields. */
import type { ApiBinding } from '../../../apis/apis/api-binding.js'
import type { ApiConversion } from '../../../apis/apis/api-conversion.js'
import type { ApiExport } from '../../../apis/apis/api-export.js'
import type { ApiResourceSchema } from '../../../apis/apis/api-resource-schema.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { subjectOf } from '../../registry/api.js'
import { AUTHOR_ANNOTATION, authorOf, recordAuthor } from '../../registry/authorship.js'
import type { Kind } from '../../registry/kind.js'
import { customKind } from '../../registry/kinds/apiextensions/custom-kind.js'
import { addressFor } from '../../registry/kinds/apiextensions/definition.js'
import { crdKind } from '../../registry/kinds/apiextensions/index.js'
import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import { apiConversionKind } from '../../registry/kinds/exports/api-conversion.js'
import { apiExportKind } from '../../registry/kinds/exports/api-export.js'
import {
  apiResourceSchemaKind,
  crdSpecOf,
  missingConversion,
} from '../../registry/kinds/exports/api-resource-schema.js'
import { boundApiKind } from '../../registry/kinds/exports/records.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { invalid } from '../../runtime/field-errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { originOf } from './bound-kinds.js'
import { bindRefusal, clusterOf, type Reference } from './references.js'
import { referencesOf } from './supported.js'
import { referenceOf } from './wants.js'

type Write<T> = Attempt & { object: T; old?: T }

const refuse = ({ request }: Attempt, why: string) => errors.forbidden(subjectOf(request.api, request.name), why)

const hasNewAuthor = ({ object, old }: Attempt) => !old || !jsonEqual(authorOf(object), authorOf(old))

async function requireBind(attempt: Attempt, reference: Reference): Promise<void> {
  const refusal = await bindRefusal(attempt.registry, reference, await clusterOf(attempt.registry, reference))
  if (refusal) throw refuse(attempt, refusal)
}

/** Identities and claims in force are read from there. */
function refuseStatus(attempt: Attempt): void {
  if (attempt.caller && attempt.request.subresource === 'status')
    throw refuse(attempt, 'only the hub writes its status')
}

/** Its author may go on narrowing what the provider reaches, even without the right to bind. */
async function checkBinding(attempt: Write<ApiBinding>): Promise<void> {
  refuseStatus(attempt)
  if (hasNewAuthor(attempt)) await requireBind(attempt, referenceOf(attempt.request.cluster, attempt.object))
}

/** The hash of a Secret is published, so only one that the writer could read may be named. */
async function checkExport(attempt: Write<ApiExport>): Promise<void> {
  refuseStatus(attempt)
  const { registry, request, caller, object, old } = attempt
  const secretRef = object.spec.identity?.secretRef
  if (!caller || !secretRef || jsonEqual(secretRef, old?.spec.identity?.secretRef)) return
  const right = { verb: 'get', group: '', resource: 'secrets', ...secretRef }
  if (!(await registry.authority.allows(caller, request.cluster, right)))
    throw refuse(attempt, `it takes the right to get the Secret ${secretRef.namespace}/${secretRef.name}`)
}

/** A target's author is whoever last wrote its exports, so that a change of its cells cannot cost it any. */
async function checkTarget(attempt: Write<SyncTarget>): Promise<void> {
  const { object, old, caller, request } = attempt
  const namesPaths = (target?: SyncTarget) => target?.spec.supportedAPIExports.some(({ path }) => path)
  if (!namesPaths(object) && object.metadata.annotations?.[AUTHOR_ANNOTATION] === undefined) return
  const exportsOf = (target: SyncTarget): KubeObject => ({ ...target, spec: target.spec.supportedAPIExports })
  recordAuthor(exportsOf(object), old && exportsOf(old), caller)
  if (!hasNewAuthor(attempt) && jsonEqual(object.spec.supportedAPIExports, old?.spec.supportedAPIExports)) return
  for (const reference of await referencesOf(attempt, request.cluster, object)) await requireBind(attempt, reference)
}

async function checkConversion({ request, object, old }: Write<ApiConversion>, client: LocalClient): Promise<void> {
  if (jsonEqual(object.spec, old?.spec)) return
  const { name } = object.metadata
  const schema = await client.get(apiResourceSchemaKind, request)
  const spec = schema ? crdSpecOf(schema) : (await client.get(crdKind, request))?.spec
  const { validateConversions } = await import('../../registry/kinds/exports/conversion/validation.js')
  const faults = spec
    ? await validateConversions(object.spec.conversions, customKind(spec, undefined).versions)
    : [invalid('metadata.name', name, 'must be the name of an APIResourceSchema or a CustomResourceDefinition')]
  if (faults.length > 0) throw errors.invalid({ ...apiConversionKind, name }, faults.slice(0, limits.faultsReported))
}

/** Without the right to bind, objects can still be read, finalized and deleted. */
async function checkBoundObject(attempt: Attempt, client: LocalClient): Promise<void> {
  const { request, caller, object, old } = attempt
  if (!caller || (old && object.metadata.generation === old.metadata.generation)) return
  const frozen = (await client.get(boundApiKind, addressFor(request.cluster, request.api.kind)))?.spec.source?.frozen
  if (frozen) throw refuse(attempt, `its API is frozen here: ${frozen}`)
}

const CHECKS = new Map<Kind, (attempt: never, client: LocalClient) => Promise<void>>([
  [apiBindingKind, checkBinding],
  [apiExportKind, checkExport],
  [apiConversionKind, checkConversion],
  [syncTargetKind, checkTarget],
])

export const exportAdmission = (client: LocalClient): Admission => ({
  check(attempt) {
    const { kind } = attempt.request.api
    return (originOf(kind) ? checkBoundObject : CHECKS.get(kind))?.(attempt as never, client)
  },
  async warnings({ request, object, old }) {
    const missing = request.api.kind === apiResourceSchemaKind && !old && missingConversion(object as ApiResourceSchema)
    return missing && !(await client.get(apiConversionKind, request)) ? [missing] : []
  },
})
