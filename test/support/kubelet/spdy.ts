/** Just enough of a SPDY/3.1 server for Kubernetes' clients. They open streams in a fixed order, so no header is read. */
import { Duplex } from 'node:stream'

const [SYN_STREAM, SYN_REPLY, RST_STREAM, PING] = [1, 2, 3, 6]
const CONTROL = 0x80030000
const FIN = 1
const ZLIB_START = Buffer.from('7801', 'hex')
/** An uncompressed block that holds a count of zero, and a flush. */
const NO_HEADERS = Buffer.from('000400fbff00000000000000ffff', 'hex')

function frame(first, flags, payload = Buffer.alloc(0)) {
  const head = Buffer.alloc(8)
  head.writeUInt32BE(first)
  head.writeUInt32BE(flags * 2 ** 24 + payload.length, 4)
  return Buffer.concat([head, payload])
}

/** Calls `onStreams` each time that the client has opened `count` more. */
export function serveSpdy(socket, count, onStreams) {
  const streams = new Map()
  const opened = []
  function open(id, payload) {
    const start = streams.size === 0 ? [ZLIB_START] : []
    socket.write(frame(CONTROL + SYN_REPLY, 0, Buffer.concat([payload.subarray(0, 4), ...start, NO_HEADERS])))
    const stream = new Duplex({
      read() {},
      write: (chunk, _, done) => void socket.write(frame(id, 0, chunk), () => done()),
      final: (done) => void socket.write(frame(id, FIN), () => done()),
    })
    streams.set(id, stream)
    if (opened.push(stream) === count) onStreams(opened.splice(0))
  }

  function receive(first, flags, payload) {
    if (first === CONTROL + SYN_STREAM) open(payload.readUInt32BE(), payload)
    else if (first === CONTROL + PING) socket.write(frame(first, 0, payload))
    else if (first === CONTROL + RST_STREAM) streams.get(payload.readUInt32BE())?.push(null)
    else if (first < CONTROL) {
      if (payload.length > 0) streams.get(first).push(payload)
      if (flags & FIN) streams.get(first).push(null)
    }
  }

  let unread = Buffer.alloc(0)
  socket.on('data', (chunk) => {
    unread = Buffer.concat([unread, chunk])
    while (unread.length >= 8 && unread.length >= 8 + unread.readUIntBE(5, 3)) {
      const end = 8 + unread.readUIntBE(5, 3)
      receive(unread.readUInt32BE(), unread[4], unread.subarray(8, end))
      unread = unread.subarray(end)
    }
  })
  socket.on('end', () => socket.end())
}
