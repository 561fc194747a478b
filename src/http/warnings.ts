import type { FastifyReply } from 'fastify'

/** Clients refuse an answer whose headers are too large. */
const WARNING_BYTES = 4096
const LONGEST_WARNING = 1024

/** Adds each warning once, as a header that no text can break out of. */
export function warnerFor(reply: FastifyReply): (text: string) => void {
  const headers: string[] = []
  let room = WARNING_BYTES
  return (text) => {
    const line = text.slice(0, LONGEST_WARNING).replace(/\p{Cc}/gu, ' ')
    // Node writes a header's characters as single bytes.
    const header = Buffer.from(`299 - "${line.replace(/["\\]/g, '\\$&')}"`).toString('latin1')
    if (headers.includes(header) || room < 0) return
    room -= header.length
    headers.push(room < 0 ? '299 - "further warnings are left out"' : header)
    reply.header('warning', [...headers])
  }
}
