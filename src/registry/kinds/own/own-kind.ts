import type { Definition, OwnObject } from '../../../../apis/define.js'
import type { Condition, KubeObject } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import { findCondition } from '../../../runtime/conditions.js'
import { column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { structuralSchema } from '../../structural/index.js'

/** One of our own kinds. It behaves as a custom resource with the definition's schema. */
export function ownKind<Body>(
  { group, version, kind, plural, namespaced, body }: Definition<Body>,
  rules: Partial<Kind<OwnObject<NoInfer<Body>>>>,
): Kind<OwnObject<Body>> {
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
