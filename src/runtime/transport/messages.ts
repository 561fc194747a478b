import type { IncomingHttpHeaders } from 'node:http'

export interface Request {
  method: string
  path: string
  headers: Record<string, string>
  body?: string | Uint8Array
  signal?: AbortSignal
  /** How long the server may be silent before its answer. */
  headersTimeout: number
  /** And in the middle of it. 0: for ever. */
  bodyTimeout: number
}

export interface Answer {
  statusCode: number
  headers: IncomingHttpHeaders
  body: AsyncIterable<Buffer> & { text(): Promise<string> }
}
