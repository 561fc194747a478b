import type { Definition, ObjectOf } from '../../../../apis/define.js'
import type { Condition, KubeObject } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import { findCondition } from '../../../runtime/conditions.js'
import { column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { structuralSchema } from '../../structural/index.js'

/** One of our own kinds. It behaves as a custom resource with the definition's schema. */
export function ownKind<Body, T extends ObjectOf<Definition<Body>> = ObjectOf<Definition<Body>>>(
  { group, version, kind, plural, namespaced, body }: Definition<Body>,
  rules: Partial<Kind<T>>,
): Kind<T> {
  let schema: Schema | undefined
  return {
    group,
    kind,
    plural,
    namespaced,
    custom: true,
    updateNeedsVersion: true,
    categories: [group.endsWith('.kcp.io') ? 'kcp' : 'cellplane'],
    versions: [{ name: version, schema: () => (schema ??= structuralSchema(body.schema)) }],
    generationOf: (object: KubeObject) => object.spec,
    ...rules,
  }
}

export const conditionColumn = (type: string) =>
  column<{ status?: { conditions?: Condition[] } }>(
    type,
    ({ status }) => findCondition(status?.conditions, type)?.status ?? 'Unknown',
  )
