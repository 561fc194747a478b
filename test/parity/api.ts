/** What a case is written with. Each verb records the whole answer and returns its body, be it a Status. */
import { eventually } from '../support/eventually.js'
import type { Target } from './paths.js'
import { comparable, type RequestOptions, type Session } from './session.js'

export type Api = ReturnType<typeof apiFor>
export type Run = (api: Api) => Promise<unknown>
export type Case = Run | { run: Run; difference: { key: string; at: RegExp } }
export type Cases = Record<string, Case>

/**
 * A case whose answers differ on purpose, and only at paths (such as `body.spec.ports[0].nodePort`) that match `at`.
 * docs/compatibility.md must list `key`.
 */
export function differs(key: string, at: RegExp, run: Run): Case {
  return { run, difference: { key, at } }
}

const patchTypes = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
}

type Answer = Awaited<ReturnType<Session['send']>>

function verbs(session: Session, handle: (answer: Answer) => void) {
  const { paths } = session
  const withHeaders = (headers: Record<string, string>, options: RequestOptions = {}) => ({
    ...options,
    headers: { ...headers, ...options.headers },
  })

  /** Returns the code and headers too. */
  async function raw(method: string, path: string, body?: unknown, options: RequestOptions = {}) {
    if (body?.['kind'] === 'CustomResourceDefinition') paths.learn(body)
    const answer = await session.send(method, path, body, options)
    handle(answer)
    return answer
  }

  const send = async (...args: Parameters<typeof raw>) => (await raw(...args)).body
  const patch = (target: Target, type: keyof typeof patchTypes, body: unknown, options?: RequestOptions) =>
    send('PATCH', paths.object(target), body, withHeaders({ 'content-type': patchTypes[type] }, options))

  return {
    raw,
    patch,
    create: (object: Target, options?: RequestOptions) => send('POST', paths.collection(object), object, options),
    update: (object: Target, options?: RequestOptions) => send('PUT', paths.object(object), object, options),
    apply: (object: Target, options?: RequestOptions) =>
      patch(object, 'apply', object, { manager: 'applier', ...options }),
    get: (target: Target, options?: RequestOptions) => send('GET', paths.object(target), undefined, options),
    list: (target: Target, options?: RequestOptions) => send('GET', paths.collection(target), undefined, options),
    delete: (target: Target, { body, ...options }: RequestOptions = {}) =>
      send('DELETE', paths.object(target), body, options),
    deleteCollection: (target: Target, { body, ...options }: RequestOptions = {}) =>
      send('DELETE', paths.collection(target), body, options),
    /** Of the object, or of the collection if the target has no name. */
    table(target: Target, options?: RequestOptions) {
      const path = target.metadata?.name ? paths.object(target) : paths.collection(target)
      return send('GET', path, undefined, withHeaders({ accept: acceptAs('Table') }, options))
    },
  }
}

export const acceptAs = (kind: string) => `application/json;as=${kind};v=v1;g=meta.k8s.io`

function mustSucceed({ label, code, body }: Answer): void {
  if (code >= 400) throw new Error(`${label} answered ${code}: ${body.message ?? body}`)
}

export function apiFor(session: Session) {
  const { namespace, paths } = session
  const quiet = verbs(session, mustSucceed)
  const until = <T>(description: string, check: () => T | Promise<T>) =>
    eventually(description, check, { timeoutMs: 45_000 })

  return {
    ...verbs(session, (answer) => session.record(answer.label, comparable(answer))),
    /** The same verbs for set-up and polling: they record nothing, and throw on a failure. */
    quiet,
    /** The same verbs, neither recorded nor checked, for a case that records a part of the answer itself. */
    unchecked: verbs(session, () => {}),
    until,
    /** The case's own, and the same on both servers. It also makes a safe name for a cluster-scoped object. */
    namespace,
    /** An API group of the case's own. */
    group: `${namespace}.example.com`,
    path: (target: Target) => paths.object(target),
    collectionPath: (target: Target) => paths.collection(target),
    record: (label: string, value: unknown) => session.record(label, value),
    /** For validation that kube-apiserver runs in the order of a Go map. */
    causesInAnyOrder: () => void (session.transcript.causesInAnyOrder = true),

    /** Of a path, or the target's collection. Starts from the present unless `resourceVersion` is among the options. */
    async watch(target: Target | string, options: RequestOptions = {}) {
      const path = typeof target === 'string' ? target : paths.collection(target)
      const present = async () => (await quiet.raw('GET', path, undefined, { limit: 1 })).body.metadata.resourceVersion
      const resourceVersion = 'resourceVersion' in options ? undefined : await present()
      return session.watch(path, { watch: true, resourceVersion, ...options })
    },

    async untilGone(target: Target): Promise<void> {
      const isGone = async () => (await session.send('GET', paths.object(target), undefined, {})).code === 404
      await until(`${target.kind} ${target.metadata?.name} to go`, isGone)
    },

    /** Creates a CustomResourceDefinition, unrecorded, and waits until it is established and its objects are served. */
    async define(definition) {
      await quiet.create(definition)
      const { group, names, versions } = definition.spec
      for (const { name } of versions.filter(({ served }) => served)) {
        const apiVersion = `${group}/${name}`
        // kube-apiserver serves a kind while it still writes the definition's status, but lists it only afterwards.
        const isListed = async () =>
          (await quiet.raw('GET', `/apis/${apiVersion}`)).body.resources.some(({ kind }) => kind === names.kind)
        await until(`${names.kind} to be discovered`, isListed)
        await until(`${names.kind} to be served`, () => quiet.list({ apiVersion, kind: names.kind }))
      }
    },
  }
}
