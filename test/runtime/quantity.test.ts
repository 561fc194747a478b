import fc from 'fast-check'
import {
  canonicalQuantity,
  compareQuantities,
  parseQuantity,
  roundToMilli,
  sumQuantities,
} from '../../src/runtime/quantity.js'
import t from '../support/tap.js'

const seeded = { seed: 134, numRuns: 3000 }

t.test('quantities are written back as Kubernetes writes them', async (t) => {
  const expected = {
    '0.5': '500m',
    '1000m': '1',
    '1000': '1k',
    '1024Mi': '1Gi',
    '1.5Gi': '1536Mi',
    '0.5Ki': '512',
    '0.1Ki': '102400m',
    '1000Ki': '1000Ki',
    '-2048Ki': '-2Mi',
    '1e3': '1e3',
    '1e4': '10e3',
    '10e-1': '1',
    '0Gi': '0',
    '1.500': '1.500',
    '+1': '+1',
    '0.0000000001': '1n',
    '1e-999999999999': '1e-9',
    '9Ei': '9223372036854775807',
    '123456789012345678901': '123456789012345678901',
    '1000E': '1e21',
  }
  t.strictSame(Object.fromEntries(Object.keys(expected).map((text) => [text, canonicalQuantity(text)])), expected)
})

t.test('bad quantities are refused with the reason', async (t) => {
  for (const text of ['', '1x', '1 Gi', '1.2.3']) {
    t.throws(() => canonicalQuantity(text), { code: 400, message: /^quantities must match/ }, text)
  }
  for (const text of ['1K', '1e', '1Gi2', '--1']) {
    t.throws(() => canonicalQuantity(text), { message: "unable to parse quantity's suffix" }, text)
  }
  for (const text of ['1e999999999999', '9'.repeat(1e6)]) {
    t.throws(() => canonicalQuantity(text), { message: /at most 512 digits/ })
  }
  t.equal(parseQuantity('1K'), undefined)
})

t.test('arithmetic is exact', async (t) => {
  t.strictSame(parseQuantity('1Ki'), { nanos: 1024_000_000_000n, format: 'binary' })
  t.equal(compareQuantities('1Gi', '1G'), 1)
  t.equal(compareQuantities(0.1, '100m'), 0)
  t.equal(compareQuantities('9007199254740992', '9007199254740993'), -1)
  t.equal(sumQuantities(['0.1', '0.2']), '300m')
  t.equal(sumQuantities(['0', '512Mi', '1536Mi']), '2Gi')
  t.equal(sumQuantities([]), '0')
  t.strictSame(['100u', '-1001u', '1Gi'].map(roundToMilli), ['1m', '-2m', '1Gi'])
})

t.test('the canonical form keeps the amount, and is its own canonical form', async () => {
  const quantity = fc.stringMatching(/^[+-]?\d{1,22}(\.\d{0,12})?([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d{1,2})?$/)
  fc.assert(
    fc.property(quantity, (text) => {
      const canonical = canonicalQuantity(text)
      return compareQuantities(text, canonical) === 0 && canonicalQuantity(canonical) === canonical
    }),
    seeded,
  )
})

t.test('any text is either refused or written as a quantity', async () => {
  const noise = fc.string({ unit: fc.constantFrom(...'0123456789+-.eEinumkKMG x'), maxLength: 12 })
  fc.assert(
    fc.property(noise, (text) => !parseQuantity(text) || parseQuantity(canonicalQuantity(text)) !== undefined),
    seeded,
  )
})
