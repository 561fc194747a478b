import { qualified, type GroupResource, type Status, type StatusCause, type StatusDetails } from '../../apis/meta.js'
import { excerpt } from './excerpt.js'
import type { FieldError } from './field-errors.js'

/** A failure as Kubernetes reports it. Callers branch on `reason`, never on the message. */
export class ApiError extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
    readonly details?: StatusDetails,
    readonly metadata: Status['metadata'] = {},
  ) {
    super(message)
  }

  toStatus(): Status {
    const { code, reason, message, details, metadata } = this
    const failure = { kind: 'Status', apiVersion: 'v1', metadata, status: 'Failure' } as const
    return { ...failure, message, reason: reason || undefined, details, code }
  }
}

export const hasReason = (error: unknown, ...reasons: string[]): error is ApiError =>
  error instanceof ApiError && reasons.includes(error.reason)

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** A resource, or one object of it. */
export interface Subject extends GroupResource {
  name?: string
}

function label({ group, resource, name }: Subject): string {
  return name ? `${qualified(resource, group)} ${JSON.stringify(name)}` : qualified(resource, group)
}

function detailsOf({ group, resource, name }: Subject, causes?: StatusCause[]): StatusDetails {
  return { name: name || undefined, group: group || undefined, kind: resource || undefined, causes }
}

function summarize(causes: FieldError[]): string {
  const lines = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))]
  return lines.length > 1 ? `[${lines.join(', ')}]` : lines.join('')
}

/** Every failure that the hub answers with. */
export const errors = {
  badRequest: (message: string) => new ApiError(400, 'BadRequest', message),
  unauthorized: () => new ApiError(401, 'Unauthorized', 'Unauthorized'),
  forbidden: (subject: Subject, why: string, causes?: StatusCause[]) =>
    new ApiError(
      403,
      'Forbidden',
      subject.resource ? `${label(subject)} is forbidden: ${why}` : `forbidden: ${why}`,
      detailsOf(subject, causes),
    ),
  notFound: (subject: Subject) => new ApiError(404, 'NotFound', `${label(subject)} not found`, detailsOf(subject)),
  noSuchRoute: () => new ApiError(404, 'NotFound', 'the server could not find the requested resource', {}),
  methodNotAllowed: (message = 'the server does not allow this method on the requested resource') =>
    new ApiError(405, 'MethodNotAllowed', message, {}),
  notAcceptable: (accepted: readonly string[]) =>
    new ApiError(406, 'NotAcceptable', `only the following media types are accepted: ${accepted.join(', ')}`),
  wrongShape: (asked: string, isList: boolean) =>
    new ApiError(
      406,
      'NotAcceptable',
      `you requested ${asked}, but the requested object is ${isList ? 'a' : 'not a'} list`,
    ),
  alreadyExists: (subject: Subject, prefix = '') =>
    new ApiError(409, 'AlreadyExists', `${prefix}${label(subject)} already exists`, detailsOf(subject)),
  conflict: (
    subject: Subject,
    why = 'the object has been modified; please apply your changes to the latest version and try again',
  ) => new ApiError(409, 'Conflict', `Operation cannot be fulfilled on ${label(subject)}: ${why}`, detailsOf(subject)),
  applyConflict: (message: string, causes: StatusCause[]) => new ApiError(409, 'Conflict', message, { causes }),
  expired: (message: string) => new ApiError(410, 'Expired', message),
  expiredPage: (token: string) =>
    new ApiError(
      410,
      'Expired',
      'The provided continue parameter is too old to display a consistent list result. Start a new list, or use the continue token in this response to get the rest as it is now.',
      undefined,
      { continue: token },
    ),
  tooLarge: (what: string) => new ApiError(413, 'RequestEntityTooLarge', `Request entity too large: ${what}`),
  unsupportedMediaType: (accepted: readonly string[]) =>
    new ApiError(
      415,
      'UnsupportedMediaType',
      `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`,
    ),
  invalid: ({ group, kind, name }: { group: string; kind: string; name?: string }, faults: FieldError[]) => {
    const causes = faults.map((fault) => ({ ...fault, message: excerpt(fault.message), field: excerpt(fault.field) }))
    return new ApiError(
      422,
      'Invalid',
      `${qualified(kind, group)} ${JSON.stringify(name ?? '')} is invalid: ${summarize(causes)}`,
      detailsOf({ group, resource: kind, name }, causes),
    )
  },
  unprocessable: (message: string) => new ApiError(422, 'Invalid', message, {}),
  /** kube-apiserver says no more than this about a patch that cannot be carried out. */
  patchRejected: () =>
    new ApiError(422, 'Invalid', 'the server rejected our request due to an error in our request', {}),
  tooManyRequests: (message: string) => new ApiError(429, 'TooManyRequests', message, { retryAfterSeconds: 1 }),
  internal: (message: string) => new ApiError(500, 'InternalError', `Internal error occurred: ${message}`),
  unavailable: (message: string) => new ApiError(503, 'ServiceUnavailable', message),
  futureRevision: (asked: number, current: number) =>
    new ApiError(504, 'Timeout', `Timeout: Too large resource version: ${asked}, current: ${current}`, {
      causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
      retryAfterSeconds: 1,
    }),
}
