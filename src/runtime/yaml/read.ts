import { Composer, Lexer, Parser, type CST, type YAMLError } from 'yaml'
import { tooDeep } from '../body-limits.js'
import { errors } from '../errors.js'
import { limits } from '../limits.js'
import { ValueBuilder, type ProblemAt, type YamlDocument } from './values.js'

export interface ReadRequest {
  text: string
  most: number
}

/** The parser's stack also holds the document, and the scalar that it is reading. */
const DEEPEST_STACK = limits.nestingLevels + 2

// Scalars, aliases, merges and repeated keys are left to ValueBuilder: the library takes quadratic time over some.
const STRUCTURE_ONLY = { schema: 'failsafe', uniqueKeys: false, merge: false, resolveKnownTags: false } as const

/** The library's words for these are obscure, or quote the text, which may be a Secret. */
const REWORDED: Partial<Record<YAMLError['code'], string>> = {
  BAD_DIRECTIVE: 'invalid directive',
  BAD_DQ_ESCAPE: 'invalid escape sequence in double quotes',
  MULTILINE_IMPLICIT_KEY: 'expected "key: value"; look for stray text, or a colon without a plain space after it',
  TAG_RESOLVE_FAILED: 'invalid tag; quote a value that starts with !',
}

export function readDocuments(request: ReadRequest): YamlDocument[] {
  const text = request.text.replace(/^\uFEFF/gm, '').replace(/\r\n?/g, '\n')
  const problemAt: ProblemAt = (offset, problem) =>
    errors.badRequest(`yaml: line ${text.slice(0, offset).split('\n').length}: ${problem}`)
  const builder = new ValueBuilder(problemAt)
  const documents: YamlDocument[] = []
  for (const parsed of new Composer(STRUCTURE_ONLY).compose(tokensOf(text), true, text.length)) {
    const [error] = parsed.errors
    if (error) throw problemAt(error.pos[0], REWORDED[error.code] ?? error.message.replace(/: .*/s, ''))
    const document = builder.document(parsed.contents)
    if (document.value !== null && documents.push(document) === request.most) break
  }
  return documents
}

/** Stops at the nesting limit, before the composer recurses that deep. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser()
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme)
    if (parser.stack.length > DEEPEST_STACK) throw tooDeep()
  }
  yield* parser.end()
}
