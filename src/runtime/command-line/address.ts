import { InvalidArgumentError } from 'commander'
import { messageOf } from '../errors.js'
import { getOwn, valueAt } from '../json.js'

export interface Address {
  host: string
  port: number
}

/** With no host, it is every address of the machine. */
export function address(text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? []
  if (port === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError('Expected HOST:PORT, such as 127.0.0.1:6443 or [::1]:6443.')
  }
  return { host: bracketed ?? (plain || '0.0.0.0'), port: Number(port) }
}

const LISTEN_PROBLEMS: Record<string, string> = {
  EADDRINUSE: 'the port is taken',
  EADDRNOTAVAIL: 'this machine has no such address',
  EACCES: 'this user may not open the port',
  ENOTFOUND: 'the host name is unknown',
  EAI_AGAIN: 'the host name cannot be looked up',
}

export function listenFailure(error: unknown, { host, port }: Address, flag: string): Error {
  const problem = getOwn(LISTEN_PROBLEMS, String(valueAt(error, ['code']))) ?? messageOf(error)
  return new Error(`cannot listen on port ${port} of ${host}: ${problem}; choose another with ${flag}`)
}
