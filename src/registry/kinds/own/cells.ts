import { duplicate, invalid, type FieldError } from '../../../runtime/field-errors.js'
import { isObject, setOwn, type JsonObject } from '../../../runtime/json.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { problemsAt } from '../../validation/metadata.js'

/** `<type>.<id>` names a cell, so it must be a name, and the first dot must end the type. */
export function validateCells(cells: Record<string, string> | undefined, field: string): FieldError[] {
  return Object.entries(cells ?? {}).flatMap(([type, id]) => {
    const ofType = problemsAt(field, type, dnsLabelProblems)
    return ofType.length > 0 ? ofType : problemsAt(`${field}[${type}]`, id, () => dnsSubdomainProblems(`${type}.${id}`))
  })
}

/** Turns `cells: [{type, id}]` into the map. */
export function respellCells(spec: JsonObject, field = 'cells'): FieldError[] {
  const listed = spec[field]
  if (!Array.isArray(listed)) return []
  const cells: Record<string, string> = {}
  const problems = listed.flatMap((cell: unknown, i) => {
    if (
      !isObject(cell) ||
      typeof cell.type !== 'string' ||
      typeof cell.id !== 'string' ||
      Object.keys(cell).length > 2
    ) {
      return invalid(`spec.${field}[${i}]`, cell, 'must have a type and an id, both text, and nothing else')
    }
    if (Object.hasOwn(cells, cell.type)) return duplicate(`spec.${field}[${i}].type`, cell.type)
    setOwn(cells, cell.type, cell.id)
    return []
  })
  spec[field] = cells
  return problems
}

export const formatCells = (cells: Record<string, string> | undefined): string =>
  Object.entries(cells ?? {})
    .map(([type, id]) => `${type}=${id}`)
    .sort()
    .join(',') || '<none>'
