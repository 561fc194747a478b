import type { Kind } from '../registry/kind.js'
import type { Patch, PatchType } from '../registry/patching.js'
import { errors } from '../runtime/errors.js'
import { decodeJson, type Decoded } from './codecs/json.js'
import { decodeProtobuf } from './codecs/protobuf.js'
import { decodeYaml } from './codecs/yaml.js'
import type { Exchange } from './exchange.js'

const PROTOBUF = 'application/vnd.kubernetes.protobuf'
const OBJECT_TYPES = ['application/json', 'application/yaml', PROTOBUF]
const PATCH_TYPES = new Map<string, PatchType>([
  ['application/json-patch+json', 'json'],
  ['application/merge-patch+json', 'merge'],
  ['application/strategic-merge-patch+json', 'strategic'],
  ['application/apply-patch+yaml', 'apply'],
])

export const bytesOf = ({ request }: Exchange): Buffer => (request.body as Buffer | undefined) ?? Buffer.alloc(0)

const mediaTypeOf = ({ request }: Exchange) => request.headers['content-type']?.split(';')[0]?.trim().toLowerCase()
const decodeOptions = ({ query }: Exchange) => ({ findDuplicates: query.get('fieldValidation') !== 'Ignore' })

/** An object in JSON, YAML or, unless its kind is a custom one, protobuf. */
export async function readObject(exchange: Exchange, kind?: Kind): Promise<Decoded> {
  const mediaType = mediaTypeOf(exchange) || 'application/json'
  const accepted = kind?.custom ? OBJECT_TYPES.filter((type) => type !== PROTOBUF) : OBJECT_TYPES
  if (!accepted.includes(mediaType)) throw errors.unsupportedMediaType(accepted)
  if (mediaType === PROTOBUF) return { value: await decodeProtobuf(bytesOf(exchange)), duplicates: [] }
  return (mediaType === 'application/yaml' ? decodeYaml : decodeJson)(bytesOf(exchange), decodeOptions(exchange))
}

export async function readPatch(exchange: Exchange, kind: Kind): Promise<Patch & Pick<Decoded, 'duplicates'>> {
  const accepted = new Map([...PATCH_TYPES].filter(([, type]) => type !== 'strategic' || !kind.custom))
  const type = accepted.get(mediaTypeOf(exchange) ?? '')
  if (!type) throw errors.unsupportedMediaType([...accepted.keys()])
  const decode = type === 'apply' ? decodeYaml : decodeJson
  const { value, duplicates } = await decode(bytesOf(exchange), decodeOptions(exchange))
  return { type, body: value, duplicates }
}
