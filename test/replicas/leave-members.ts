/** A program, since its failure is an abort of Node. It leaves members at their first refusal, with watches open. */
import { once } from 'node:events'
import { createServer } from 'node:http2'
import type { AddressInfo } from 'node:net'
import { Connection, UNAVAILABLE } from '../../src/storage/etcd/connection.js'

const ROUNDS = 100
const method = (path: string) => ({ path, encode: () => Buffer.alloc(0), decode: (bytes) => bytes })

const member = createServer().listen(0, '127.0.0.1')
member.on('stream', (stream, headers) => {
  stream.on('error', () => {}).resume()
  if (headers[':path'] === '/refused') return stream.respond({ 'grpc-status': UNAVAILABLE }, { endStream: true })
  stream.respond()
  stream.write(Buffer.alloc(5))
})
await once(member, 'listening')

let ended = 0
for (let round = 0; round < ROUNDS; round++) {
  const connection = new Connection(`http://127.0.0.1:${(member.address() as AddressInfo).port}`, {})
  await connection.ready
  const watches = [1, 2, 3].map(() => connection.exchange(method('/watch'), {}))
  await Promise.all(watches.map((watch) => watch.next()))
  const refusals = [1, 2].map(() => connection.exchange(method('/refused'), {}))
  await Promise.all([
    ...watches.map((watch) => watch.next().catch(() => ended++)),
    ...refusals.map((refusal) => refusal.next().catch(() => connection.leave(1))),
  ])
}
console.log(`${ended} watches ended`)
member.close()
