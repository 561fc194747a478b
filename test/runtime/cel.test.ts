import fc from 'fast-check'
import { CelError, celTypeOf, celValueOf, compileCel, types } from '../../src/runtime/cel/index.js'
import { sample, sampleSchema, truths } from '../support/cel-samples.js'
import t from '../support/tap.js'

const variables = { self: celTypeOf(sampleSchema), big: types.string, many: types.dyn }
const values = { self: celValueOf(sample, sampleSchema), big: 'a'.repeat(1_000_000), many: Array(600_000).fill(1n) }

function outcome(source) {
  try {
    return compileCel(source, variables).evaluate(values)
  } catch (error) {
    if (error instanceof CelError) return error.message
    throw error
  }
}

t.test('what is true in Kubernetes is true here', async (t) => {
  for (const source of Object.values(truths).flat()) t.equal(outcome(source), true, source)
  t.equal(outcome("['a', 'b'].join('-') + ['c', 'd'].max()"), 'a-bd')
  t.equal(outcome("self.at.getHours('Asia/Tokyo')"), 8n)
})

t.test('a program knows its type and the variables that it uses', async (t) => {
  const { type, uses } = compileCel('self.list.map(big, big * 2)', variables)
  t.strictSame([type.name, type.params[0].name, [...uses]], ['list', 'int', ['self']])
})

t.test('a mistake is pointed at', async (t) => {
  t.equal(outcome('true &&\n self.nope'), "ERROR: <input>:2:6: undefined field 'nope'\n |  self.nope\n | .....^")
  t.match(outcome('self.n =='), /^ERROR: <input>:1:10: Syntax error: /)
  t.match(outcome('self.n + 1.0'), /found no matching overload for '_\+_' applied to '\(int, double\)'/)
  t.match(outcome('self.s.constructor()'), /undeclared reference to 'constructor'/)
  for (const deep of ['('.repeat(5000), `${'!'.repeat(100_000)}true`, '1+'.repeat(100_000)])
    t.match(outcome(deep), /Syntax error/)
})

t.test('failures are named', async (t) => {
  const failures = {
    'self.unset': 'no such key: unset',
    'self.list[-1]': 'index out of bounds: -1',
    '1 % (self.n - 3)': 'modulus by zero',
    '0u - 1u': 'unsigned integer overflow',
    'self.port + 1': 'no such overload',
    "self.s.matches(self.s + '(')": 'error parsing regexp: missing closing ): `héllo😀(`',
    "{'a': 1, 'a': 2}": 'insert failed: key a already exists',
    "'%d'.format(['a'])": 'error during formatting: %d cannot be used on string',
    "self.at.getHours('Nowhere')": 'unknown time zone Nowhere',
  }
  for (const [source, message] of Object.entries(failures)) t.equal(outcome(source), message, source)
})

t.test('time and space are limited, and no operator hides that', async (t) => {
  const outOfTime = 'evaluation exceeds the limit of 100 ms'
  const tooLong = 'a string exceeds the limit of 4194304 characters'
  const doubled = (times) => `[1]${'.map(x, [x, x])'.repeat(times)}`
  t.equal(outcome('many.all(a, many.all(b, true)) || true'), outOfTime)
  t.equal(outcome('many.exists(a, many.exists(b, b.c))'), outOfTime)
  t.equal(outcome("big.matches('(a|b){900}c')"), outOfTime)
  t.equal(outcome(`dyn(${doubled(60)}) == dyn(${doubled(60)})`), outOfTime)
  t.equal(outcome('big + big + big + big + big'), tooLong)
  t.equal(outcome("'aaaaaaaa'.replace('a', big)"), tooLong)
  t.equal(outcome("'%s%s%s%s%s'.format([big, big, big, big, big])"), tooLong)
  t.equal(outcome('many + many'), 'a list exceeds the limit of 1000000 items')
  t.equal(outcome(`'${'a'.repeat(100)}b'.matches('^(a+)+$')`), false)
})

t.test('any expression gives a value or a CelError', async (t) => {
  const leaf = fc.constantFrom(
    ...Object.keys(sample)
      .filter((key) => /^\w+$/.test(key))
      .map((key) => `dyn(self.${key})`),
    ...[
      'null',
      '0',
      '-1',
      '9223372036854775807',
      '2u',
      '0.0/0.0',
      "''",
      "'%.9f%e'",
      "'::1'",
      "'1.0.0'",
      'self.?unset',
      '[]',
      '{}',
      'int',
    ],
  )
  const names = [
    ...new Set(
      Object.values(truths)
        .flat()
        .join()
        .match(/\w+(?=\()/g),
    ),
  ]
  const [name, operator] = [fc.constantFrom(...names), fc.constantFrom(...'+ - * / % < == in && ||'.split(' '))]
  const { expression } = fc.letrec((tie) => {
    const inner = tie('expression')
    const args = fc.array(inner, { maxLength: 2 })
    return {
      expression: fc.oneof(
        { maxDepth: 2 },
        leaf,
        fc.tuple(inner, operator, inner).map((parts) => `dyn(${parts.join(' ')})`),
        fc.tuple(inner, inner).map(([list, index]) => `dyn(${list})[${index}]`),
        fc.tuple(name, args).map(([called, given]) => `${called}(${given})`),
        fc.tuple(inner, name, args).map(([receiver, called, given]) => `dyn(${receiver}).${called}(${given})`),
      ),
    }
  })
  const property = fc.property(expression, (source) => outcome(source) !== undefined)
  t.strictSame(fc.check(property, { seed: 4, numRuns: 10_000 }).counterexample, null)
})
