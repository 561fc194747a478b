/** Request bodies in Kubernetes' protobuf encoding, which kubectl and Helm use for some built-in kinds. */
import { errors, messageOf } from '../../runtime/errors.js'
import type { JsonObject } from '../../runtime/json.js'

const MAGIC = Buffer.from('k8s\0')

/** The object as its JSON would have been, once coerced. Throws BadRequest. */
export async function decodeProtobuf(bytes: Buffer): Promise<JsonObject> {
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC)) {
    throw errors.badRequest('provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]')
  }
  const { decodeEnvelope } = await import('./protobuf-messages.js')
  try {
    return decodeEnvelope(bytes.subarray(MAGIC.length))
  } catch (error) {
    throw errors.badRequest(`the protobuf body cannot be read: ${messageOf(error)}`)
  }
}
