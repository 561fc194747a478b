/** Checks what a syncer sends. Its word is good for its own target only, and is not trusted to be well formed. */
import type { ValidateFunction } from 'ajv'
import type { MirrorReport } from '../../../apis/cellplane/mirror.js'
import {
  MOST_NAMED,
  type OrderReport,
  type PullReport,
  type StampRequest,
  type TargetReport,
} from '../../../apis/cellplane/syncer-protocol.js'
import type { SyncerCredentialRequest } from '../../../apis/workload/sync-target.js'
import { errors } from '../../runtime/errors.js'

const text = { type: 'string', maxLength: 4096 }
const list = (items: object, maxItems = 1000) => ({ type: 'array', items, maxItems })
const count = { type: 'integer', minimum: 0, maximum: 2 ** 52 }
const map = (additionalProperties: object, maxProperties = 10_000) => ({
  type: 'object',
  additionalProperties,
  maxProperties,
})
const struct = (properties: object, required: string[] = []) => ({ type: 'object', properties, required })

const shape = { $ref: '#/$defs/shape' }
const negotiated = struct(
  {
    group: text,
    resource: text,
    versions: list(text),
    state: { enum: ['Accepted', 'Incompatible'] },
    negotiatedVersion: text,
    message: text,
    shape,
  },
  ['group', 'resource', 'versions', 'state'],
)

const aboutResource = (properties: object, required: string[] = []) =>
  struct({ group: text, resource: text, ...properties }, ['group', 'resource', ...required])
const paths = list(text, 10_000)
const finding = aboutResource({ version: text, droppedFields: paths, verifiedFields: paths }, [
  'version',
  'droppedFields',
  'verifiedFields',
])

/** Strays and the takeover are checked further against the SyncTarget's schema. */
const targetReport = {
  $defs: { shape: struct({ type: text, fields: map(shape), required: list(text), items: shape, values: shape }) },
  ...struct({
    kubernetesVersion: text,
    capacity: map(text, 200),
    allocatable: map(text, 200),
    resources: list(negotiated),
    problem: text,
    warning: text,
    missingRights: list(text),
    imports: list(aboutResource({ definition: { type: 'object' }, message: text })),
    findings: list(finding),
    strays: struct({ named: list(aboutResource({}), MOST_NAMED), count }, ['named', 'count']),
    takeover: { ...struct({ changes: list(aboutResource({}), MOST_NAMED) }), nullable: true },
  }),
}

/** The rest is checked against the Delivery's schema when it is stored. */
const orderReport = struct({ uid: text, generation: { type: 'integer' }, lostFields: list(text) }, [
  'uid',
  'generation',
])

function reader<T>(name: string, schema: object): (body: unknown) => Promise<T> {
  let compiled: Promise<ValidateFunction<T>> | undefined
  return async (body) => {
    const isValid = await (compiled ??= import('ajv').then(({ Ajv }) => new Ajv().compile<T>(schema)))
    if (isValid(body)) return body
    const [first] = isValid.errors ?? []
    throw errors.badRequest(`not a valid ${name}: ${first?.instancePath || 'the body'} ${first?.message}`)
  }
}

export const readTargetReport = reader<TargetReport>('TargetReport', targetReport)
export const readOrderReport = reader<OrderReport>('OrderReport', orderReport)
export const readPullReport = reader<PullReport>(
  'PullReport',
  struct({ uid: text, name: text, problem: text, details: struct({ type: text, data: map({ type: 'string' }) }) }, [
    'uid',
    'name',
  ]),
)
const identifier = { ...text, minLength: 1, maxLength: 253, pattern: '^[^/]+$' }
const closed = (properties: object, required?: string[]) => ({
  ...struct(properties, required),
  additionalProperties: false,
})
const mirrored = closed({ resource: { enum: ['jobs', 'pods'] }, name: identifier, uid: identifier }, [
  'resource',
  'name',
  'uid',
])
export const readMirrorReport = reader<MirrorReport>(
  'MirrorReport',
  struct(
    {
      uid: text,
      object: struct(
        { metadata: struct({ name: identifier, uid: identifier, resourceVersion: identifier }, ['name', 'uid']) },
        ['metadata'],
      ),
      parent: closed({ mirrored, revision: { type: 'string', pattern: '^[0-9a-f]{1,16}$' } }),
      deletionRefused: text,
    },
    ['uid', 'object', 'parent'],
  ),
)
export const readStampRequest = reader<StampRequest>(
  'StampRequest',
  struct({ newest: count, takeOver: text }, ['newest']),
)
export const readCredentialRequest = reader<SyncerCredentialRequest>(
  'token request',
  struct({ action: { enum: ['Rotate', 'Revoke'] } }),
)
