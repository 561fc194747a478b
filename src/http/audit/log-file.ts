import { constants, mkdir, open, rename, rm, type FileHandle } from 'node:fs/promises'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from '../../runtime/log.js'

export interface LogFileOptions {
  path: string
  /** The file is rotated before it would grow beyond this. */
  maxBytes?: number
  /** How many rotated files are kept, as `<path>.1` (the newest) and so on. */
  backups?: number
}

const MiB = 1 << 20
const BACKLOG_BYTES = 8 * MiB
const CLOSING_MS = 2000
/** Without O_NONBLOCK, a pipe that nobody reads would hold one of the few threads that the store needs too. */
const APPEND = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | constants.O_NONBLOCK

const unlessAbsent = (error: NodeJS.ErrnoException) => {
  if (error.code !== 'ENOENT') throw error
}

/** Appends lines behind its caller's back. What the file cannot take is dropped and counted, and stalls nobody. */
export class LogFile {
  readonly #options: Required<LogFileOptions>
  readonly #backlog: Buffer[] = []
  #backlogBytes = 0
  #file?: { handle: FileHandle; size: number; isRegular: boolean }
  #draining?: Promise<void>
  #dropped = 0
  #endsMidLine = false
  #isClosed = false

  constructor(
    { path, maxBytes = 100 * MiB, backups = 5 }: LogFileOptions,
    private readonly log: Logger,
  ) {
    this.#options = { path, maxBytes, backups }
  }

  async open(): Promise<{ handle: FileHandle; size: number; isRegular: boolean }> {
    if (this.#file) return this.#file
    await mkdir(dirname(this.#options.path), { recursive: true, mode: 0o700 })
    const handle = await open(this.#options.path, APPEND, 0o600)
    try {
      const stats = await handle.stat()
      if (stats.isFile() && stats.mode & 0o077) await handle.chmod(0o600)
      return (this.#file = { handle, size: stats.size, isRegular: stats.isFile() })
    } catch (error) {
      await handle.close()
      throw error
    }
  }

  append(line: string): void {
    if (this.#isClosed) return
    if (this.#backlogBytes > BACKLOG_BYTES) return this.#drop(1, 'the file is too slow')
    const bytes = Buffer.from(`${line}\n`)
    this.#backlog.push(bytes)
    this.#backlogBytes += bytes.length
    this.#draining ??= this.#drain()
  }

  /** Writes what is left, unless the file takes too long. */
  async close(): Promise<void> {
    this.#isClosed = true
    const done = Promise.resolve(this.#draining).then(() => this.#release())
    await Promise.race([done, sleep(CLOSING_MS, undefined, { ref: false })])
  }

  async #drain(): Promise<void> {
    while (this.#backlog.length > 0) {
      const lines = this.#takeLines()
      try {
        await this.#write(Buffer.concat(lines))
        if (this.#dropped > 0) this.log.warn('the audit log is written again', { dropped: this.#dropped })
        this.#dropped = 0
      } catch (error) {
        this.#drop(lines.length, error as Error)
        await this.#release()
      }
    }
    this.#draining = undefined
  }

  /** At least one, and no more than one file holds. */
  #takeLines(): Buffer[] {
    let bytes = 0
    const tooMany = this.#backlog.findIndex(({ length }, i) => (bytes += length) > this.#options.maxBytes && i > 0)
    const lines = this.#backlog.splice(0, tooMany < 0 ? Infinity : tooMany)
    for (const { length } of lines) this.#backlogBytes -= length
    return lines
  }

  async #write(lines: Buffer): Promise<void> {
    let file = await this.open()
    if (file.isRegular && file.size > 0 && file.size + lines.length > this.#options.maxBytes) {
      await this.#rotate()
      file = await this.open()
    }
    // A write that failed halfway must not spoil the next line too.
    for (let rest = this.#endsMidLine ? Buffer.concat([Buffer.from('\n'), lines]) : lines; rest.length > 0;) {
      const { bytesWritten } = await file.handle.write(rest)
      file.size += bytesWritten
      rest = rest.subarray(bytesWritten)
      this.#endsMidLine = rest.length > 0
    }
  }

  async #rotate(): Promise<void> {
    const { path, backups } = this.#options
    const nameOf = (age: number) => (age === 0 ? path : `${path}.${age}`)
    await this.#release()
    await rm(nameOf(backups), { force: true })
    for (let age = backups; age > 0; age--) await rename(nameOf(age - 1), nameOf(age)).catch(unlessAbsent)
  }

  async #release(): Promise<void> {
    const file = this.#file
    this.#file = undefined
    await file?.handle.close().catch(() => {})
  }

  #drop(count: number, error: Error | string): void {
    if (this.#dropped === 0) this.log.error('audit events are being dropped', { path: this.#options.path, error })
    this.#dropped += count
  }
}
