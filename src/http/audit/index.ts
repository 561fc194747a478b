import { randomUUID } from 'node:crypto'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { messageOf } from '../../runtime/errors.js'
import type { Logger } from '../../runtime/log.js'
import { finalCode } from '../outcome.js'
import { auditEvent, isHeartbeat, isLongRunning, type Findings } from './event.js'
import { LogFile, type LogFileOptions } from './log-file.js'

export type AuditOptions = LogFileOptions

export interface AuditLog {
  /** Sees to it that the request is recorded, however it ends. */
  begin(request: FastifyRequest, reply: FastifyReply): void
  close(): Promise<void>
}

const notebooks = new WeakMap<FastifyRequest, (findings: Findings) => void>()

/** Does nothing where there is no audit log. */
export const noteForAudit = (request: FastifyRequest, findings: Findings): void => notebooks.get(request)?.(findings)

function begin(file: LogFile, request: FastifyRequest, reply: FastifyReply): void {
  const { method, url, headers, ip: sourceIP } = request
  const arrival = {
    auditID: randomUUID(),
    method,
    url,
    sourceIP,
    userAgent: headers['user-agent'],
    receivedAt: Date.now(),
  }
  const findings: Findings = {}
  const record = (code?: number) => file.append(JSON.stringify(auditEvent(arrival, findings, Date.now(), code)))
  reply.raw.setHeader('audit-id', arrival.auditID)
  notebooks.set(request, (found) => {
    Object.assign(findings, found)
    // It may not end for hours.
    if (found.user && isLongRunning(arrival)) record()
  })
  reply.raw.once('close', () => {
    const code = finalCode(reply.raw)
    // Heartbeats would soon push everything else out of the files.
    if (code !== 200 || !isHeartbeat(arrival)) record(code)
  })
}

export async function openAuditLog(options: AuditOptions, log: Logger): Promise<AuditLog> {
  const file = new LogFile(options, log)
  await file.open().catch((cause: unknown) => {
    throw new Error(`cannot write the audit log ${options.path}: ${messageOf(cause)}`, { cause })
  })
  return { begin: (request, reply) => begin(file, request, reply), close: () => file.close() }
}
