import { pipeline, Readable } from 'node:stream'
import { createGzip } from 'node:zlib'
import type { Listing } from '../registry/listing.js'
import type { Stored } from '../registry/stored.js'
import { acceptedForm } from './accept.js'
import { jsonFormat, yamlFormat, type AnswerFormat } from './answer-formats.js'
import type { Exchange } from './exchange.js'
import { jsonPieces, type Pieces, type View } from './views.js'

/** Smaller answers are not worth compressing. */
const GZIP_THRESHOLD = 128 * 1024

interface ListContent {
  metadata: Listing['metadata']
  /** Each is emptied as it is sent, so that a slow list holds only bytes. */
  pages: AsyncIterable<Stored[]> | Stored[][]
}

type Channel = Pick<Exchange, 'request' | 'reply'>

const formatFor = ({ request }: Channel) => (acceptedForm(request)?.isYaml ? yamlFormat : jsonFormat)

/** Sends `first`, and then whatever `rest` gives, at the pace of the client. */
function send({ request, reply }: Channel, first: Buffer, rest?: AsyncIterable<Buffer>): void {
  const isLarge = rest !== undefined || first.length > GZIP_THRESHOLD
  const compresses = isLarge && /\bgzip\b/.test(String(request.headers['accept-encoding']))
  if (!compresses && !rest) return void reply.send(first)
  async function* chunks() {
    yield first
    if (rest) yield* rest
  }
  const body = Readable.from(chunks(), { objectMode: false })
  if (compresses) reply.header('content-encoding', 'gzip').header('vary', 'Accept-Encoding')
  // A failure destroys the last stream, which fastify sees.
  reply.send(compresses ? pipeline(body, createGzip({ level: 1 }), () => {}) : body)
}

export function sendBytes(channel: Channel, contentType: string, body: Buffer): void {
  channel.reply.header('content-type', contentType)
  send(channel, body)
}

export function sendPieces(channel: Channel, code: number, pieces: Pieces): void {
  channel.reply.code(code)
  const format = formatFor(channel)
  sendBytes(channel, format.mediaType, format.document(pieces))
}

export const sendJson = (channel: Channel, code: number, value: unknown): void =>
  sendPieces(channel, code, jsonPieces(value))

async function* listChunks(
  listing: ListContent,
  view: View,
  format: AnswerFormat,
): AsyncGenerator<{ chunk: Buffer; isLast: boolean }> {
  let isEmpty = true
  async function encode(page: Stored[]): Promise<Buffer> {
    const pieces: Pieces = []
    for (const stored of page) {
      const item = view.item(stored)
      for (const piece of format.listItem(Array.isArray(item) ? item : await item, isEmpty)) pieces.push(piece)
      isEmpty = false
    }
    return Buffer.concat(pieces)
  }
  const held: Pieces = [Buffer.from(format.listStart(view.listStart))]
  let pages = 0
  for await (const page of listing.pages) {
    // The first page is held until it is known whether it is the only one.
    held.push(await encode(page.splice(0)))
    if (pages++ > 0) yield { chunk: held.length > 1 ? Buffer.concat(held.splice(0)) : held.pop()!, isLast: false }
  }
  // The continue token is known only at the end, so the list's metadata comes last.
  held.push(Buffer.from(format.listEnd({ ...view.listDefaults, ...listing.metadata }, isEmpty)))
  yield { chunk: Buffer.concat(held), isLast: true }
}

/** A list of more than one page is streamed. The first is read beforehand, so that its failure can be a Status. */
export async function sendList(channel: Channel, listing: ListContent, view: View): Promise<void> {
  const format = formatFor(channel)
  const chunks = listChunks(listing, view, format)
  const { chunk, isLast } = (await chunks.next()).value as { chunk: Buffer; isLast: boolean }
  async function* rest() {
    for await (const next of chunks) yield next.chunk
  }
  channel.reply.header('content-type', format.mediaType)
  send(channel, chunk, isLast ? undefined : rest())
}
