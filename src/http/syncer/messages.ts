/** Checks what a syncer sends. Its word is good for its own target only, and is not trusted to be well formed. */
import type { ValidateFunction } from 'ajv'
import type { OrderReport, TargetReport } from '../../../apis/cellplane/syncer-protocol.js'
import { errors } from '../../runtime/errors.js'

const text = { type: 'string', maxLength: 4096 }
const list = (items: object, maxItems = 1000) => ({ type: 'array', items, maxItems })
const map = (additionalProperties: object) => ({ type: 'object', additionalProperties })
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

const targetReport = {
  $defs: { shape: struct({ type: text, fields: map(shape), required: list(text), items: shape, values: shape }) },
  ...struct({
    kubernetesVersion: text,
    capacity: map(text),
    allocatable: map(text),
    resources: list(negotiated),
    problem: text,
    warning: text,
  }),
}

/** The rest is checked against the Delivery's schema when it is stored. */
const orderReport = struct({ uid: text, generation: { type: 'integer' }, message: text, lostFields: list(text) }, [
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
