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
export function respellCells(spec: JsonObject): FieldError[] {
  if (!Array.isArray(spec.cells)) return []
  const cells: Record<string, string> = {}
  const problems = spec.cells.flatMap((cell: unknown, i) => {
    if (
      !isObject(cell) ||
      typeof cell.type !== 'string' ||
      typeof cell.id !== 'string' ||
      Object.keys(cell).length > 2
    ) {
      return invalid(`spec.cells[${i}]`, cell, 'must have a type and an id, both text, and nothing else')
    }
    if (Object.hasOwn(cells, cell.type)) return duplicate(`spec.cells[${i}].type`, cell.type)
    setOwn(cells, cell.type, cell.id)
    return []
  })
  spec.cells = cells
  return problems
}

export const formatCells = (cells: Record<string, string> | undefined): string =>
  Object.entries(cells ?? {})
    .map(([type, id]) => `${type}=${id}`)
    .sort()
    .join(',') || '<none>'
