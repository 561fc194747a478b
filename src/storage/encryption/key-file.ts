import { readFile, stat } from 'node:fs/promises'
import { messageOf } from '../../runtime/errors.js'
import type { Logger } from '../../runtime/log.js'
import { Keyring } from './keyring.js'

const HOW = 'make one with: openssl rand -base64 32'
const LARGEST_FILE = 64 * 1024

/** Windows PowerShell writes UTF-16 when output is redirected. */
function decodeText(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)]
  return new TextDecoder(encoding).decode(bytes)
}

function decodeKey(text: string): Buffer | undefined {
  if (/^[\da-f]{64}$/i.test(text)) return Buffer.from(text, 'hex')
  return /^[\w+/-]{43}=?$/.test(text) ? Buffer.from(text, 'base64') : undefined
}

/** One key a line, 32 bytes in base64 or hex. `#` starts a comment. No message quotes the file. */
export function parseKeyFile(bytes: Buffer): Keyring {
  const [first, ...others] = decodeText(bytes)
    .split(/\r\n?|\n/)
    .flatMap((line, i) => {
      const text = line.split('#', 1).join('').trim()
      if (text === '') return []
      const key = decodeKey(text)
      if (!key) throw new Error(`line ${i + 1} is not 32 bytes in base64 or hex; ${HOW}`)
      return [key]
    })
  if (!first) throw new Error(`it holds no key; ${HOW}`)
  return new Keyring([first, ...others])
}

export async function readKeyFile(path: string, log: Logger): Promise<Keyring> {
  try {
    const stats = await stat(path)
    if (stats.size > LARGEST_FILE || !(stats.isFile() || stats.isFIFO())) throw new Error('it is not a small text file')
    const keyring = parseKeyFile(await readFile(path))
    if (process.platform !== 'win32' && stats.mode & 0o004) log.warn('every user can read the key file', { path })
    return keyring
  } catch (cause) {
    const why = (cause as NodeJS.ErrnoException).code === 'ENOENT' ? `it does not exist; ${HOW}` : messageOf(cause)
    throw new Error(`cannot use the key file ${path}: ${why}`, { cause })
  }
}
