/** Sends a request on and its answer back, as a stream or an upgraded connection, without reading either. */
import { request as httpRequest } from 'node:http'
import type {
  ClientRequest,
  IncomingHttpHeaders,
  IncomingMessage,
  OutgoingHttpHeaders,
  ServerResponse,
} from 'node:http'
import { request as httpsRequest } from 'node:https'
import type { Socket } from 'node:net'
import { pipeline } from 'node:stream/promises'
import { errorOfAnswer, hasCode, type Connection } from './client.js'
import { connectThrough } from './proxy/connect.js'
import { splice, switchProtocols, takeSocket } from './upgrades.js'

interface Question {
  method: string
  /** With the query. */
  path: string
  headers: OutgoingHttpHeaders
  body?: string
  signal: AbortSignal
}

/** With a socket, the protocol has been switched. Without one, the message's body is yet to be read. */
export interface Answer {
  message: IncomingMessage
  socket?: Socket
}

const ANSWER_TIMEOUT_MS = 60_000
const LONGEST_REFUSAL = 64 * 1024

const HANDSHAKE = /^(upgrade|sec-websocket-(key|accept|version|protocol|extensions)|x-stream-protocol-version)$/

/** The only headers that travel, in either direction: so no credential does. */
export function handshakeOf({ rawHeaders }: Pick<IncomingMessage, 'rawHeaders'>): IncomingHttpHeaders {
  const headers: Record<string, string[]> = { connection: ['Upgrade'] }
  for (let i = 0; i < rawHeaders.length; i += 2) {
    const [name = '', value = ''] = [rawHeaders[i]?.toLowerCase(), rawHeaders[i + 1]]
    // Old kubelets do not understand repeated headers that were joined into one.
    if (HANDSHAKE.test(name)) (headers[name] ??= []).push(value)
  }
  return headers
}

/** Undefined if the body is longer than `most` bytes. */
export async function readText(message: IncomingMessage, most: number): Promise<string | undefined> {
  const chunks: Buffer[] = []
  for await (const chunk of message as AsyncIterable<Buffer>) {
    if ((most -= chunk.length) < 0) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks).toString()
}

/** Throws a refusal as an ApiError. A redirect is one. */
async function answerTo(request: ClientRequest, body?: string): Promise<Answer> {
  const giveUp = () => request.destroy(new Error(`no answer came within ${ANSWER_TIMEOUT_MS / 1000} s`))
  const timer = setTimeout(giveUp, ANSWER_TIMEOUT_MS)
  try {
    const answer = await new Promise<Answer>((resolve, reject) => {
      request.on('error', reject).on('response', (message) => resolve({ message }))
      request.on('upgrade', (message, socket, early) => resolve({ message, socket: takeSocket(socket, early) }))
      request.end(body)
    })
    const { statusCode = 500 } = answer.message
    if (answer.socket || statusCode === 200) return answer
    throw errorOfAnswer(statusCode, (await readText(answer.message, LONGEST_REFUSAL).catch(() => '')) ?? '')
  } finally {
    clearTimeout(timer)
  }
}

/** Over a connection that is already open. */
export const askOver = (socket: Socket, { body, ...question }: Question): Promise<Answer> =>
  answerTo(httpRequest({ ...question, createConnection: () => socket }), body)

/** Over a new connection of its own. */
export async function ask(connection: Connection, question: Question, again = false): Promise<Answer> {
  const { method, path, body, signal } = question
  const { headers: own, insecure, ...tls } = await connection.credentials()
  const url = new URL(connection.server.replace(/\/+$/, '') + path)
  const headers = { 'user-agent': 'cellplane', ...question.headers, ...own }
  const secure = { ...tls, rejectUnauthorized: !insecure }
  const proxy = connection.proxyTo?.(url.origin)
  const socket = proxy && (await connectThrough(proxy, url.origin, secure))
  const way = socket ? { createConnection: () => socket, defaultPort: 443 } : { agent: false }
  const options = { ...secure, ...way, method, headers, signal }
  const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, options)
  try {
    return await answerTo(request, body)
  } catch (error) {
    if (!hasCode(error, 401) || again || !connection.refused) throw error
    connection.refused()
    return ask(connection, question, true)
  }
}

/** Resolves once it is over, however that came. A body that breaks off breaks the response off too. */
export async function passBack({ message, socket }: Answer, response: ServerResponse, signal: AbortSignal) {
  if (socket) return splice(socket, switchProtocols(response, handshakeOf(message)), signal)
  response.writeHead(200, { 'content-type': 'text/plain', 'x-content-type-options': 'nosniff' })
  response.flushHeaders()
  await pipeline(message, response, { signal }).catch(() => {})
}
