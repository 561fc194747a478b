import { syncTargets, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { duplicate, type FieldError } from '../../../runtime/field-errors.js'
import { isObject, type JsonObject } from '../../../runtime/json.js'
import { dnsSubdomainProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import { each, repeats } from '../../validation/checks.js'
import { formatCells, respellCells, validateCells } from './cells.js'
import { conditionColumn, ownKind } from './own-kind.js'

/** The name is a label's value on each of the target's Deliveries. */
const LONGEST_NAME = 63

/** Turns `{workspace: {path, exportName}}` into `{path, export}`. */
function respellExports(spec: JsonObject): void {
  if (!Array.isArray(spec.supportedAPIExports)) return
  spec.supportedAPIExports = spec.supportedAPIExports.map((reference: unknown) => {
    if (!isObject(reference) || !isObject(reference.workspace) || reference.export) return reference
    const { workspace, ...others } = reference
    const { exportName, ...place } = workspace
    return { ...others, ...place, ...(exportName !== undefined && { export: exportName }) }
  })
}

function validatePreferences({ versionPreferences }: SyncTarget['spec']): FieldError[] {
  return each(versionPreferences, 'spec.versionPreferences', ({ versions }, path) => {
    const seen = repeats<string>()
    return each(versions, `${path}.versions`, (version, at) => (seen(version) ? [duplicate(at, version)] : []))
  })
}

function acceptedCount({ status }: SyncTarget): string {
  const resources = status?.syncedResources ?? []
  return `${resources.filter(({ state }) => state === 'Accepted').length}/${resources.length}`
}

export const syncTargetKind = ownKind(syncTargets, {
  hasStatus: true,
  nameProblems: (name) =>
    name.length > LONGEST_NAME ? [`must be no more than ${LONGEST_NAME} characters`] : dnsSubdomainProblems(name),
  respell({ spec }) {
    if (!isObject(spec)) return []
    respellExports(spec)
    return respellCells(spec)
  },
  validate: ({ spec }) => [...validateCells(spec.cells, 'spec.cells'), ...validatePreferences(spec)],
  columns: [
    conditionColumn('Ready'),
    column('Version', ({ status }) => status?.kubernetesVersion ?? '<unknown>'),
    column('Resources', acceptedCount),
    column('Cells', ({ spec }) => formatCells(spec.cells)),
    ageColumn,
  ],
})
