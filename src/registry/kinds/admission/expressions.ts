import { type FieldError, invalid } from '../../../runtime/field-errors.js'

/** CEL source text, after the path of its field. */
export type Expression = [path: string, source: string | undefined]

export function expressionsIn<Field extends string>(
  items: Partial<Record<Field, string>>[] | undefined,
  path: string,
  field: Field,
): Expression[] {
  return items?.map((item, i) => [`${path}[${i}].${field}`, item[field]]) ?? []
}

/** Checks syntax alone. Which variables and functions exist is for the cluster that runs an expression to say. */
export async function validateSyntax(expressions: Expression[]): Promise<FieldError[]> {
  if (expressions.length === 0) return []
  const [{ parse }, { CompileError }] = await Promise.all([
    import('../../../runtime/cel/parse.js'),
    import('../../../runtime/cel/errors.js'),
  ])
  return expressions.flatMap(([path, source = '']) => {
    try {
      if (source.trim()) parse(source)
      return []
    } catch (error) {
      if (!(error instanceof CompileError)) throw error
      return invalid(path, source, `compilation failed: ${error.locatedIn(source)}`)
    }
  })
}
