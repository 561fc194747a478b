import type { Field } from '../../../../apis/define.js'
import type { KubeObject } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import type { FieldError } from '../../../runtime/field-errors.js'
import type { Conversion, Kind } from '../../kind.js'
import { structuralSchema, validateStructure } from '../../structural/index.js'
import { validateV1alpha1Claims } from './claims.js'

/** The kind, stored as v1alpha2 and served as v1alpha1 too. */
export function withV1alpha1<T extends KubeObject & { spec: object }>(
  kind: Kind<T>,
  body: Field,
  conversion: Conversion<T>,
): Kind<T> {
  const [stored] = kind.versions
  let schema: Schema | undefined
  return {
    ...kind,
    versions: [
      { ...stored, name: 'v1alpha2' },
      { name: 'v1alpha1', schema: () => (schema ??= structuralSchema(body.schema)), conversion },
    ],
    async validate(object, old): Promise<FieldError[]> {
      // What rode in an annotation has passed no schema yet.
      const malformed = await validateStructure(object, stored.schema())
      if (malformed.length > 0) return malformed
      return [...((await kind.validate?.(object, old)) ?? []), ...validateV1alpha1Claims(object)]
    },
  }
}
