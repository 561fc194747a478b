import { splitApiVersion, type KubeObject } from '../../apis/meta.js'
import { builtInSchema } from '../../schemas/index.js'
import type { KindVersion } from './kind.js'

/** A version of one of Kubernetes' own kinds, with its generated schema. */
export function builtInVersion<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  extras?: Partial<KindVersion<T>>,
): KindVersion<T> {
  return { name: splitApiVersion(apiVersion).version, schema: () => builtInSchema(apiVersion, kind), ...extras }
}
