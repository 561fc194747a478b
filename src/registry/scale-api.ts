import { storageApi } from './api.js'
import { builtInVersion } from './built-in-version.js'
import { ageColumn, column } from './columns.js'
import type { Kind } from './kind.js'
import type { ScaleObject } from './scale.js'

const scaleKind: Kind<ScaleObject> = {
  group: 'autoscaling',
  kind: 'Scale',
  plural: 'scales',
  namespaced: true,
  versions: [builtInVersion('autoscaling/v1', 'Scale')],
  columns: [
    column('Desired', ({ spec }) => spec.replicas ?? 0, { type: 'integer' }),
    column('Available', ({ status }) => status.replicas, { type: 'integer' }),
    ageColumn,
  ],
}

/** How the scale subresource of any kind is shown. No Scale is ever stored. */
export const scaleApi = storageApi(scaleKind)
