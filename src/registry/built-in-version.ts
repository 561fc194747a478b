import { splitApiVersion, type KubeObject } from '../../apis/meta.js'
import { builtInSchema } from '../../schemas/index.js'
import type { Schema } from '../../schemas/schema.js'
import type { KindVersion } from './kind.js'

/** A version of one of Kubernetes' own kinds, with its generated schema. */
export function builtInVersion<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  extras?: Partial<KindVersion<T>>,
): KindVersion<T> {
  let found: Schema | undefined
  const schema = () => (found ??= builtInSchema(apiVersion, kind))
  return { name: splitApiVersion(apiVersion).version, schema, ...extras }
}
