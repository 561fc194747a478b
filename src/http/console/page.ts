/** What is below `/ui`, for anyone: the console's files, which hold no data, and the spending of a link. */
import { readFile } from 'node:fs/promises'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { CODE_HEADER } from '../../../apis/cellplane/console.js'
import type { Registry } from '../../registry/registry.js'
import { ApiError, errors } from '../../runtime/errors.js'
import { getOwn } from '../../runtime/json.js'
import { sendJson } from '../responses.js'
import { spendLink } from './links.js'

const FOLDER = new URL(`../../../${import.meta.url.endsWith('.ts') ? 'dist/' : ''}console/`, import.meta.url)

const TYPES: Record<string, string> = {
  'index.html': 'text/html; charset=utf-8',
  'main.js': 'text/javascript; charset=utf-8',
  'main.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
}

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((what) => `${what}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((what) => `${what} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
}

interface Parts extends Pick<Registry, 'store'> {
  /** Unset where there are no other replicas. */
  catchUp?: () => Promise<void>
}

async function signIn({ store, catchUp }: Parts, request: FastifyRequest, reply: FastifyReply): Promise<void> {
  if (request.method !== 'POST') throw errors.methodNotAllowed()
  await catchUp?.()
  const session = await spendLink(store, String(request.headers[CODE_HEADER]))
  if (!session) throw new ApiError(401, 'Unauthorized', 'the link has been used, or has expired')
  sendJson({ request, reply }, 201, session)
}

export async function serveConsole(parts: Parts, request: FastifyRequest, reply: FastifyReply, rest: string[]) {
  reply.headers(HEADERS)
  const name = rest.join('/') || 'index.html'
  if (name === 'session') return signIn(parts, request, reply)
  const type = getOwn(TYPES, name)
  if (!type) throw errors.noSuchRoute()
  if (request.method !== 'GET' && request.method !== 'HEAD') throw errors.methodNotAllowed()
  // The page's addresses are relative, so that a proxy may put the hub below a path.
  if (/^\/ui(\?|$)/.test(request.url)) reply.redirect('ui/')
  else reply.type(type).send(await readFile(new URL(name, FOLDER)))
}
