import type { Schema } from '../../../../schemas/schema.js'
import { duplicate, invalid, required, tooMany, type FieldError } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { resolveFieldPath } from '../../structural/field-path.js'
import { collect, each, present, repeats } from '../../validation/checks.js'
import type { CrdVersion } from './definition.js'

const COLUMN_TYPES = ['boolean', 'date', 'integer', 'number', 'string']
const COLUMN_FORMATS = ['byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password']
const MOST_SELECTABLE = 8

function simplePath(text: string | undefined, path: string, roots: string[] = []): FieldError[] {
  if (!text) return [required(path)]
  if (!text.startsWith('.')) return [invalid(path, text, 'must be a simple json path starting with .')]
  if (roots.length === 0 || roots.some((root) => text.startsWith(`${root}.`))) return []
  return [invalid(path, text, `should be a json path under ${roots.length > 1 ? 'either ' : ''}${roots.join(' or ')}`)]
}

function validateSubresources({ subresources }: CrdVersion, parent: string): FieldError[] {
  const path = `${parent}.subresources.scale`
  if (!subresources?.scale) return []
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = subresources.scale
  return [
    ...simplePath(specReplicasPath, `${path}.specReplicasPath`, ['.spec']),
    ...simplePath(statusReplicasPath, `${path}.statusReplicasPath`, ['.status']),
    ...(labelSelectorPath ? simplePath(labelSelectorPath, `${path}.labelSelectorPath`, ['.spec', '.status']) : []),
  ]
}

function validateColumns({ additionalPrinterColumns }: CrdVersion, parent: string): FieldError[] {
  const among = (value: string, path: string, choices: string[]) => {
    const demand = `must be one of ${choices.join()}`
    return collect(!choices.includes(value) && (value ? invalid(path, value, demand) : required(path, demand)))
  }
  return each(
    additionalPrinterColumns,
    `${parent}.additionalPrinterColumns`,
    ({ name, type, format, jsonPath }, at) => [
      ...present(name, `${at}.name`),
      ...among(type, `${at}.type`, COLUMN_TYPES),
      ...(format ? among(format, `${at}.format`, COLUMN_FORMATS) : []),
      ...simplePath(jsonPath, `${at}.JSONPath`),
    ],
  )
}

function selectableProblem(jsonPath: string, schema: Schema): string | undefined {
  const field = jsonPath.includes('[') ? 'array notation is not allowed' : resolveFieldPath(jsonPath, schema)
  if (typeof field === 'string') return `is an invalid path: ${field}`
  if (field.keys[0] === 'metadata') return 'must not point to fields in metadata'
  if (['string', 'boolean', 'integer'].includes(field.schema.type ?? '')) return undefined
  return 'must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.'
}

function validateSelectable({ selectableFields = [], schema }: CrdVersion, parent: string): FieldError[] {
  const path = `${parent}.selectableFields`
  const isRepeat = repeats<string>()
  const count = new Set(selectableFields.map(({ jsonPath }) => jsonPath)).size
  return collect(
    each(selectableFields, path, ({ jsonPath }, at) => {
      if (!jsonPath) return [required(`${at}.jsonPath`)]
      const problem = selectableProblem(jsonPath, schema?.openAPIV3Schema ?? {})
      return collect(
        problem
          ? invalid(`${at}.jsonPath`, jsonPath, problem)
          : isRepeat(jsonPath) && duplicate(`${at}.jsonPath`, jsonPath),
      )
    }),
    count > MOST_SELECTABLE && tooMany(path, count, MOST_SELECTABLE),
  )
}

/** Checks what each version says about its objects. A part that all versions share is reported once, under `spec`. */
export async function validateVersionParts(versions: CrdVersion[], old?: CrdVersion[]): Promise<FieldError[]> {
  if (jsonEqual(versions, old)) return []
  function holdersOf(part: keyof CrdVersion): [CrdVersion, string][] {
    const [first] = versions
    if (first && versions.every((version) => jsonEqual(version[part], first[part]))) return [[first, 'spec']]
    return versions.map((version, i) => [version, `spec.versions[${i}]`])
  }
  const { validateSchema } = await import('./schema-validation.js')
  const found: FieldError[][] = []
  for (const [{ schema, subresources }, parent] of holdersOf('schema')) {
    const path = `${parent}.${parent === 'spec' ? 'validation' : 'schema'}.openAPIV3Schema`
    if (schema?.openAPIV3Schema)
      found.push(await validateSchema(schema.openAPIV3Schema, path, Boolean(subresources?.status)))
  }
  return [
    ...found.flat(),
    ...holdersOf('subresources').flatMap((holder) => validateSubresources(...holder)),
    ...holdersOf('additionalPrinterColumns').flatMap((holder) => validateColumns(...holder)),
    ...holdersOf('selectableFields').flatMap((holder) => validateSelectable(...holder)),
  ]
}
