import { randomBytes } from 'node:crypto'
import { createLogger } from '../../src/runtime/log.js'
import { prepareEncryption } from '../../src/storage/encryption/index.js'
import { parseKeyFile } from '../../src/storage/encryption/key-file.js'
import { Keyring } from '../../src/storage/encryption/keyring.js'
import { SealedStore } from '../../src/storage/encryption/sealed-store.js'
import { openLevelStore } from '../../src/storage/level-store.js'
import { scratchDir } from '../support/process.js'
import { bytes, conformance } from './conformance.js'
import t from '../support/tap.js'

const [older, newer] = [randomBytes(32), randomBytes(32)]
const log = createLogger(() => {})
const encrypted = (store, ...keys) =>
  prepareEncryption(store, { keyring: new Keyring(keys), isSensitive: () => true, log }).then(({ seal }) => seal(store))

async function open(t, options = {}) {
  const store = await openLevelStore(scratchDir(), options)
  t.teardown(() => store.close())
  return store
}

t.test('conformance', async (t) =>
  conformance(t, async (t, options) => new SealedStore(await open(t, options), new Keyring([older]), () => true)),
)

t.test('a value that was altered, cut or moved to another key is refused', async (t) => {
  const inner = await open(t)
  const store = await encrypted(inner, older)
  await store.put('a', bytes('secret'), 0)
  const { value } = await inner.get('a')
  await inner.put('moved', value, 0)
  await t.rejects(store.get('moved'), { message: 'moved cannot be decrypted: its stored value has been altered' })
  for (const spoiled of [value.map((byte, i) => (i === 25 ? byte ^ 1 : byte)), value.subarray(0, 20)]) {
    await inner.put('a', spoiled, (await inner.get('a')).revision)
    await t.rejects(store.get('a'), /a cannot be decrypted/)
  }
})

t.test('a rotation that is cut short needs both keys, and is taken up again', async (t) => {
  const inner = await open(t)
  const store = await encrypted(inner, older)
  await Promise.all(['a', 'b'].map((key) => store.put(key, bytes(key), 0)))
  const put = inner.put.bind(inner)
  inner.put = (key, ...rest) => (key === 'b' ? Promise.reject(new Error('disk full')) : put(key, ...rest))
  await t.rejects(encrypted(inner, newer, older), /disk full/)
  inner.put = put

  for (const key of [older, newer]) await t.rejects(encrypted(inner, key), /the key file lacks the key/)
  await encrypted(inner, newer, older)
  const revision = await inner.revision()
  const rotated = await encrypted(inner, newer)
  t.strictSame([(await rotated.get('a')).value, (await rotated.get('b')).value], [bytes('a'), bytes('b')])
  t.equal(await inner.revision(), revision, 'a start with the same key writes nothing')
})

t.test('key files', async (t) => {
  const text = `# newest first\r\n  ${newer.toString('base64')} # June\r\n\r\n${older.toString('hex')}`
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le')
  for (const file of [
    bytes(text),
    bytes(`\ufeff${text}`),
    bytes(text.replaceAll('\r', '')),
    utf16,
    Buffer.from(utf16).swap16(),
  ]) {
    const keyring = parseKeyFile(file)
    t.strictSame([keyring.firstId, keyring.has(new Keyring([older]).firstId)], [new Keyring([newer]).firstId, true])
  }
  const how = 'make one with: openssl rand -base64 32'
  for (const file of ['', '\ufeff', '# none\n'])
    t.throws(() => parseKeyFile(bytes(file)), { message: `it holds no key; ${how}` })
  for (const line of ['hunter2', randomBytes(16).toString('base64'), randomBytes(33).toString('base64')]) {
    t.throws(() => parseKeyFile(bytes(`\n${line}`)), { message: `line 2 is not 32 bytes in base64 or hex; ${how}` })
  }
})
