import { Environment, ParseError, type ASTNode } from '@marcbachmann/cel-js'
import { CompileError } from './errors.js'

const MOST_NODES = 10_000
const parser = new Environment({ enableOptionalTypes: true, limits: { maxAstNodes: MOST_NODES } })

const TOKEN = /\/\/.*|"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\w+|\S/g

interface Parsed {
  root: ASTNode
  /** Where the list items and map keys start that are marked with `?`. */
  optionalEntries: ReadonlySet<number>
}

export function parse(source: string): Parsed {
  try {
    const { text, optionalEntries } = withoutOptionalMarks(source)
    return { root: parser.parse(text).ast, optionalEntries }
  } catch (error) {
    if (error instanceof ParseError) throw new CompileError(`Syntax error: ${error.summary}`, error.range?.start ?? 0)
    throw error instanceof RangeError ? new CompileError('Syntax error: too deeply nested', 0) : error
  }
}

/** cel-js cannot read `[?item]` or `{?key: value}`, so these marks are noted and blanked out. */
function withoutOptionalMarks(source: string): { text: string; optionalEntries: Set<number> } {
  const optionalEntries = new Set<number>()
  if (!/[[{,]\s*\?/.test(source)) return { text: source, optionalEntries }
  let [beforeLast, last, marked] = ['', '', false]
  const text = source.replace(TOKEN, (token, offset: number) => {
    if (token.startsWith('//')) return token
    if (marked && token !== '(') optionalEntries.add(offset)
    const opensList = last === '[' && (beforeLast === 'in' || !/[\w)\]}"']$/.test(beforeLast))
    const isMark = token === '?' && (opensList || last === '{' || last === ',')
    marked = isMark || (marked && token === '(')
    beforeLast = last
    last = token
    return isMark ? ' ' : token
  })
  return { text, optionalEntries }
}
