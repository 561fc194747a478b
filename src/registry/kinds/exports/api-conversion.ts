import { apiConversions, type VersionConversion } from '../../../../apis/apis/api-conversion.js'
import type { Kind } from '../../kind.js'
import { ownKind } from '../own/own-kind.js'

/** Its rules are checked at admission, against the schemas that they are for. */
export const apiConversionKind = ownKind(apiConversions, {})

/** The custom kind, converting between its versions by these rules. CEL is loaded on first use. */
export async function withConversions(kind: Kind, conversions: readonly VersionConversion[] = []): Promise<Kind> {
  if (conversions.length === 0) return kind
  return (await import('./conversion/converting-kind.js')).convertingKind(kind, conversions)
}
