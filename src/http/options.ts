/** Reads and checks the options that come with each verb. */
import type { DeleteOptions } from '../registry/deleting.js'
import type { ListQuery } from '../registry/listing.js'
import type { PatchType } from '../registry/patching.js'
import type { WriteOptions } from '../registry/registry.js'
import { collect } from '../registry/validation/checks.js'
import { isPlainManager, LONGEST_MANAGER, UNPRINTABLE, validateManager } from '../registry/validation/metadata.js'
import { coerceBuiltIn } from '../registry/coerce.js'
import { builtInSchema } from '../../schemas/index.js'
import { errors } from '../runtime/errors.js'
import { forbidden, invalid, notSupported, required, type FieldError } from '../runtime/field-errors.js'
import { isObject } from '../runtime/json.js'
import { bytesOf, readObject } from './body.js'
import type { Exchange } from './exchange.js'
import { isSet } from './url.js'

const FIELD_VALIDATIONS = ['', 'Ignore', 'Strict', 'Warn']
const PROPAGATION_POLICIES = ['Foreground', 'Background', 'Orphan']

function refuse(kind: string, ...found: Parameters<typeof collect<FieldError>>): void {
  const problems = collect(...found)
  if (problems.length > 0) throw errors.invalid({ group: 'meta.k8s.io', kind }, problems)
}

const checkDryRun = (values: string[]) =>
  values.some((value) => value !== 'All') && notSupported('dryRun', values, ['All'])

/** A header is read a byte at a time, but clients write it in UTF-8. */
function programOf(userAgent = ''): string {
  const slash = userAgent.indexOf('/')
  const sent = slash < 0 ? userAgent : userAgent.slice(0, slash)
  if (isPlainManager(sent)) return sent
  const name = Buffer.from(sent, 'latin1').toString().replace(UNPRINTABLE, '')
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(LONGEST_MANAGER)).read)
}

function integerOf(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name)
  if (!text) return undefined
  if (/^[-+]?\d+$/.test(text)) return Number(text)
  throw errors.badRequest(`strconv.ParseInt: parsing ${JSON.stringify(text)}: invalid syntax`)
}

/** Undefined where any revision will do. */
export function revisionOf(query: URLSearchParams): number | undefined {
  const text = query.get('resourceVersion')
  if (!text) return undefined
  if (/^\d{0,19}$/.test(text)) return Number(text) || undefined
  const quoted = JSON.stringify(text)
  const why = `strconv.ParseUint: parsing ${quoted}: ${/^\d+$/.test(text) ? 'value out of range' : 'invalid syntax'}`
  throw errors.badRequest(`invalid resource version: resourceVersion: Invalid value: ${quoted}: ${why}`)
}

export function writeOptions(
  { query, request, warn }: Exchange,
  optionsKind: 'CreateOptions' | 'UpdateOptions' | 'PatchOptions',
  { type, duplicates }: { type?: PatchType; duplicates: string[] },
): WriteOptions {
  const manager = query.get('fieldManager') ?? ''
  const fieldValidation = query.get('fieldValidation') ?? ''
  refuse(
    optionsKind,
    type === 'apply' && !manager && required('fieldManager', 'is required for apply patch'),
    type && type !== 'apply' && query.has('force') && forbidden('force', 'may not be specified for non-apply patch'),
    validateManager(manager, 'fieldManager'),
    checkDryRun(query.getAll('dryRun')),
    !FIELD_VALIDATIONS.includes(fieldValidation) && notSupported('fieldValidation', fieldValidation, FIELD_VALIDATIONS),
  )
  return {
    manager: manager || programOf(request.headers['user-agent']) || 'unknown',
    dryRun: query.has('dryRun'),
    fieldValidation: (fieldValidation || undefined) as WriteOptions['fieldValidation'],
    duplicates,
    warn,
  }
}

interface SentDeleteOptions extends Omit<DeleteOptions, 'dryRun' | 'byHub'> {
  dryRun?: string[]
  orphanDependents?: boolean
}

async function sentDeleteOptions(exchange: Exchange): Promise<SentDeleteOptions> {
  const { query } = exchange
  if (bytesOf(exchange).length === 0) {
    return {
      gracePeriodSeconds: integerOf(query, 'gracePeriodSeconds'),
      preconditions: { uid: query.get('uid') ?? '', resourceVersion: query.get('resourceVersion') ?? '' },
      dryRun: query.getAll('dryRun'),
      propagationPolicy: (query.get('propagationPolicy') ?? undefined) as DeleteOptions['propagationPolicy'],
      orphanDependents: query.has('orphanDependents') ? isSet(query, 'orphanDependents') : undefined,
    }
  }
  const { value } = await readObject(exchange)
  if (!isObject(value)) throw errors.badRequest('the body must be a DeleteOptions object')
  const options = { ...value, apiVersion: 'v1', kind: 'DeleteOptions' }
  coerceBuiltIn(options, builtInSchema('v1', 'DeleteOptions'))
  return options as SentDeleteOptions
}

/** `acceptsDelay` asks for 202 rather than 200 if the object does not go at once. */
export async function deleteOptions(exchange: Exchange): Promise<DeleteOptions & { acceptsDelay: boolean }> {
  const { dryRun = [], propagationPolicy, orphanDependents, ...sent } = await sentDeleteOptions(exchange)
  const hasPolicy = propagationPolicy !== undefined
  refuse(
    'DeleteOptions',
    hasPolicy &&
      orphanDependents !== undefined &&
      invalid('propagationPolicy', propagationPolicy, 'orphanDependents and deletionPropagation cannot be both set'),
    hasPolicy &&
      !PROPAGATION_POLICIES.includes(propagationPolicy) &&
      notSupported('propagationPolicy', propagationPolicy, [...PROPAGATION_POLICIES, 'nil']),
    checkDryRun(dryRun),
  )
  const byOlderFlag = orphanDependents ? 'Orphan' : 'Background'
  return {
    preconditions: sent.preconditions,
    gracePeriodSeconds: sent.gracePeriodSeconds,
    propagationPolicy: orphanDependents === undefined ? propagationPolicy : byOlderFlag,
    dryRun: dryRun.length > 0,
    acceptsDelay: orphanDependents === false,
  }
}

export const selectorsOf = (query: URLSearchParams) => ({
  labelSelector: query.get('labelSelector') ?? undefined,
  fieldSelector: query.get('fieldSelector') ?? undefined,
})

export function listOptions(query: URLSearchParams): ListQuery & { notOlderThan?: number } {
  const match = query.get('resourceVersionMatch')
  const version = query.get('resourceVersion')
  const token = query.get('continue') || undefined
  const field = 'resourceVersionMatch'
  refuse(
    'ListOptions',
    match
      ? collect(
          !version && forbidden(field, 'resourceVersionMatch is forbidden unless resourceVersion is provided'),
          !!token && forbidden(field, 'resourceVersionMatch is forbidden when continue is provided'),
          match !== 'Exact' && match !== 'NotOlderThan' && notSupported(field, match, ['Exact', 'NotOlderThan', '']),
          match === 'Exact' &&
            version === '0' &&
            forbidden(field, 'resourceVersionMatch "exact" is forbidden for resourceVersion "0"'),
        )
      : [],
    query.has('sendInitialEvents') && forbidden('sendInitialEvents', 'sendInitialEvents is forbidden for list'),
  )
  const revision = revisionOf(query)
  if (token && revision) throw errors.badRequest('specifying resource version is not allowed when using continue')
  const limit = integerOf(query, 'limit')
  const isExact = match ? match === 'Exact' : Boolean(limit)
  return { limit, continue: token, ...(isExact ? { revision } : { notOlderThan: revision }) }
}

export interface WatchOptions {
  after?: number
  initialEvents: boolean
  /** A bookmark marks the end of the initial events. */
  marksInitialEvents: boolean
  bookmarks: boolean
  timeoutSeconds?: number
}

export function watchOptions(query: URLSearchParams): WatchOptions {
  const match = query.get('resourceVersionMatch')
  const chosen = query.has('sendInitialEvents')
  const field = 'resourceVersionMatch'
  refuse(
    'ListOptions',
    chosen &&
      match !== 'NotOlderThan' &&
      forbidden(field, 'sendInitialEvents requires setting resourceVersionMatch to NotOlderThan'),
    !!match &&
      !chosen &&
      forbidden(field, 'resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided'),
    !!match && match !== 'NotOlderThan' && notSupported(field, match, ['NotOlderThan']),
  )
  const after = revisionOf(query)
  const bookmarks = isSet(query, 'allowWatchBookmarks')
  return {
    after,
    initialEvents: chosen ? isSet(query, 'sendInitialEvents') : after === undefined,
    marksInitialEvents: bookmarks && isSet(query, 'sendInitialEvents'),
    bookmarks,
    timeoutSeconds: integerOf(query, 'timeoutSeconds'),
  }
}
