import type { V1ConfigMap } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, invalid, tooLong } from '../../../runtime/field-errors.js'
import { limits } from '../../../runtime/limits.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect } from '../../validation/checks.js'
import { sizeOf, validateFrozen, validateKey } from './config-data.js'

type ConfigMap = BuiltIn<V1ConfigMap>

function validate(configMap: ConfigMap, old?: ConfigMap): FieldError[] {
  const { data = {}, binaryData = {} } = configMap
  return collect(
    validateFrozen(configMap, old, ['data', 'binaryData']),
    Object.keys(data).flatMap((key) =>
      collect(
        validateKey(key, 'data'),
        Object.hasOwn(binaryData, key) && invalid(`data[${key}]`, key, 'duplicate of key present in binaryData'),
      ),
    ),
    Object.keys(binaryData).flatMap((key) => validateKey(key, 'binaryData')),
    sizeOf(data, 'utf8') + sizeOf(binaryData, 'base64') > limits.configDataBytes &&
      tooLong('[]', limits.configDataBytes),
  )
}

export const configMapKind: Kind<ConfigMap> = {
  group: '',
  kind: 'ConfigMap',
  plural: 'configmaps',
  shortNames: ['cm'],
  namespaced: true,
  versions: [builtInVersion('v1', 'ConfigMap')],
  validate,
  columns: [
    column('Data', ({ data = {}, binaryData = {} }) => Object.keys(data).length + Object.keys(binaryData).length),
    ageColumn,
  ],
  sync: {
    staysOnHub: ({ metadata }) => (metadata.name === 'kube-root-ca.crt' ? 'each cluster makes its own' : undefined),
  },
}
