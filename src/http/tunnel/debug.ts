/** A Pod's ephemeralcontainers: the hub works out what a write adds, and the cluster is asked for that alone. */
import { isMirror } from '../../../apis/cellplane/mirror.js'
import { podKind } from '../../registry/kinds/workloads/pod.js'
import type { Pod, PodSpec } from '../../registry/kinds/workloads/types.js'
import type { LocalClient } from '../../registry/local-client.js'
import { patch } from '../../registry/patching.js'
import type { ObjectRequest } from '../../registry/registry.js'
import { update } from '../../registry/updating.js'
import { errors } from '../../runtime/errors.js'
import { readObject, readPatch } from '../body.js'
import type { Action, Exchange } from '../exchange.js'
import { writeOptions } from '../options.js'
import { sendJson } from '../responses.js'
import { isSet } from '../url.js'
import { call } from './call.js'
import { locate, podSubject, readPod, type Directory } from './locate.js'
import type { Dialer } from './switchboard.js'

type Containers = NonNullable<PodSpec['ephemeralContainers']>

const subresource = 'ephemeralcontainers'

/** A dry run of the write. It is the hub's, because users may not write to a mirror. */
async function wantedBy(exchange: Exchange, { registry }: LocalClient, asked: ObjectRequest): Promise<Containers> {
  const request = { ...asked, caller: undefined }
  const write = async () => {
    if (exchange.request.method === 'PUT') {
      const body = await readObject(exchange, podKind)
      return update(registry, request, body.value, { ...writeOptions(exchange, 'UpdateOptions', body), dryRun: true })
    }
    const sent = { ...(await readPatch(exchange, podKind)), force: isSet(exchange.query, 'force') }
    return patch(registry, request, sent, { ...writeOptions(exchange, 'PatchOptions', sent), dryRun: true })
  }
  return ((await write()).stored.object as Pod).spec.ephemeralContainers ?? []
}

const lackedBy = ({ spec }: Pod, containers: Containers): Containers =>
  containers.filter(({ name }) => !spec.ephemeralContainers?.some((known) => known.name === name))

const extended = (pod: Pod, containers: Containers): PodSpec => ({
  ...pod.spec,
  ephemeralContainers: [...(pod.spec.ephemeralContainers ?? []), ...lackedBy(pod, containers)],
})

export function debugAction(directory: Directory, dialer: Dialer): Action {
  const { client } = directory

  async function add(request: ObjectRequest, exchange: Exchange): Promise<Pod | undefined> {
    const wanted = await wantedBy(exchange, client, request)
    const located = await locate(directory, request)
    const { workspace, pod, real } = located
    const added = lackedBy(pod, wanted)
    if (added.length === 0) return pod
    const breach =
      workspace !== real.target.cluster && directory.breachOf(workspace, { containers: [], ephemeralContainers: added })
    if (breach) throw errors.forbidden(podSubject(request.name), breach)
    const { answer } = await call(dialer, exchange, located, { subresource, body: JSON.stringify(added) })
    answer.message.destroy()
    if (isMirror(pod) || exchange.query.has('dryRun')) return { ...pod, spec: extended(pod, added) }
    // Only the status of a delivered Pod comes back from its target, and kubectl looks for the container in the spec.
    const record = (now: Pod) => {
      if (now.metadata.uid === pod.metadata.uid) now.spec = extended(now, added)
    }
    return client.change(podKind, request, record, subresource)
  }

  return {
    group: '',
    resource: 'pods',
    subresource,
    verbs: ['get', 'patch', 'update'],
    async serve(request, exchange) {
      const written = exchange.request.method === 'GET' ? undefined : await add(request, exchange)
      sendJson(exchange, 200, written ?? (await readPod(client, request)))
    },
  }
}
