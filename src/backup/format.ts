/*
 * A backup is this, gzipped. A frame is a length in four bytes, big-endian, and then that many bytes.
 *
 *   cellplane backup 1\n     the format's version
 *   a frame                  the Heading, as JSON
 *   two frames per entry     its key, and its value as it is at rest
 *   32 bytes                 the SHA-256 of all before
 */
import { createHash } from 'node:crypto'
import { isObject } from '../runtime/json.js'

export interface Heading {
  /** Of the snapshot. */
  revision: number
  entries: number
  takenAt: string
}

export interface SavedEntry {
  key: string
  value: Buffer
}

/** The message completes a sentence that starts with the file's name. */
export class BadBackup extends Error {}

export const damaged = (detail: string) => new BadBackup(`is damaged: ${detail}; use another backup`)
const notABackup = () => new BadBackup('is not a cellplane backup; `cellplane backup` writes one')

const MAGIC = 'cellplane backup '
const VERSION = 1
const HASH_BYTES = 32
/** Far more than a store holds under one key, so that only a corrupt length is refused. */
const LARGEST_FRAME = 64 << 20

function frame(bytes: Buffer): Buffer[] {
  const length = Buffer.alloc(4)
  length.writeUInt32BE(bytes.length)
  return [length, bytes]
}

export async function* encodeBackup(heading: Heading, pages: AsyncIterable<SavedEntry[]>): AsyncGenerator<Buffer> {
  const hash = createHash('sha256')
  const hashed = (pieces: Buffer[]) => {
    const chunk = Buffer.concat(pieces)
    hash.update(chunk)
    return chunk
  }
  yield hashed([Buffer.from(`${MAGIC}${VERSION}\n`), ...frame(Buffer.from(JSON.stringify(heading)))])
  for await (const page of pages) {
    yield hashed(page.flatMap(({ key, value }) => [...frame(Buffer.from(key)), ...frame(value)]))
  }
  yield hash.digest()
}

export class BackupReader {
  readonly #hash = createHash('sha256')
  #unread: Buffer = Buffer.alloc(0)

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  async heading(): Promise<Heading> {
    await this.#fill(MAGIC.length + 10)
    const [line, version] = new RegExp(`^${MAGIC}(\\d+)\n`).exec(this.#unread.toString('latin1', 0, 32)) ?? []
    if (!line) throw notABackup()
    if (Number(version) > VERSION) {
      throw new BadBackup(`has format ${version}, but this cellplane reads up to ${VERSION}: use a newer one`)
    }
    await this.#take(line.length)
    const heading = parseHeading(await this.#frame())
    if (!heading) throw damaged('its heading cannot be read')
    return heading
  }

  /** Nothing that this gives can be trusted until it has ended. Returns the checksum. */
  async *entries({ entries }: Heading): AsyncGenerator<SavedEntry, string> {
    for (let count = 0; count < entries; count++) {
      yield { key: (await this.#frame()).toString(), value: await this.#frame() }
    }
    const checksum = this.#hash.copy().digest()
    if (!checksum.equals(await this.#take(HASH_BYTES))) throw damaged('its checksum does not match')
    if (await this.#fill(1)) throw damaged('it goes on after its end')
    return checksum.toString('hex')
  }

  async #frame(): Promise<Buffer> {
    const length = (await this.#take(4)).readUInt32BE()
    if (length > LARGEST_FRAME) throw damaged('an entry has an impossible length')
    return this.#take(length)
  }

  async #take(length: number): Promise<Buffer> {
    if (!(await this.#fill(length))) throw damaged('it ends too soon')
    const taken = this.#unread.subarray(0, length)
    this.#unread = this.#unread.subarray(length)
    this.#hash.update(taken)
    return taken
  }

  /** Whether there are that many bytes left. */
  async #fill(length: number): Promise<boolean> {
    const parts = [this.#unread]
    let held = this.#unread.length
    while (held < length) {
      const next = await this.chunks.next()
      if (next.done) break
      parts.push(next.value)
      held += next.value.length
    }
    if (parts.length > 1) this.#unread = Buffer.concat(parts)
    return held >= length
  }
}

function parseHeading(bytes: Buffer): Heading | undefined {
  try {
    const heading: unknown = JSON.parse(bytes.toString())
    if (!isObject(heading)) return undefined
    const { revision, entries, takenAt } = heading
    const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) > 0
    return isCount(revision) && isCount(entries) && typeof takenAt === 'string'
      ? { revision, entries, takenAt }
      : undefined
  } catch {
    return undefined
  }
}
