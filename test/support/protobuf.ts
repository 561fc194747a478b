import { readFileSync } from 'node:fs'
import protobuf from 'protobufjs/minimal.js'

/** What kubectl 1.34 sent for each command, in base64. */
export const captured = Object.entries(
  JSON.parse(readFileSync(new URL('kubectl-bodies.json', import.meta.url), 'utf8')),
)
export const capturedBody = (command) => Buffer.from(captured.find(([line]) => line.startsWith(command))[1], 'base64')

/** A message from its fields by number: integers, text, bytes or further messages. A list repeats its field. */
export function encode(fields) {
  const writer = protobuf.Writer.create()
  for (const [number, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (typeof value === 'number') writer.uint32(number << 3).int64(value)
      else writer.uint32((number << 3) | 2).bytes(value.constructor === Object ? encode(value) : Buffer.from(value))
    }
  }
  return Buffer.from(writer.finish())
}
export const protobufBody = (apiVersion, kind, fields) =>
  Buffer.concat([Buffer.from('k8s\0'), encode({ 1: { 1: apiVersion, 2: kind }, 2: fields })])
