import { controllerOf, type KubeObject } from '../../../apis/meta.js'
import type { Address } from '../../registry/keys.js'
import { revisionName, templateHash } from '../../registry/kinds/workloads/revision.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { refusalOf } from '../../registry/orders/refusal.js'
import { errors } from '../../runtime/errors.js'
import { isObject } from '../../runtime/json.js'
import { warnAbout } from '../events.js'
import type { Chronicle, Role, Workload } from './history.js'

const DEFAULT_HISTORY_LIMIT = 10

/** One workload's revisions. */
class History {
  constructor(
    private readonly client: LocalClient,
    private readonly chronicle: Chronicle,
    private readonly cluster: string,
    private readonly workload: Workload,
  ) {}

  async keep(): Promise<void> {
    const { client, chronicle, cluster, workload } = this
    const { name, namespace, uid } = workload.metadata
    const { paused, revisionHistoryLimit = DEFAULT_HISTORY_LIMIT } = workload.spec
    const hash = templateHash(workload)
    const wantedName = revisionName(name, hash)
    const range = { cluster, namespace, namePrefix: wantedName.slice(0, -hash.length) }
    const named = await client.list(chronicle.revisionKind, range)
    const namesake = named.find(({ metadata }) => metadata.name === wantedName)
    const others = named
      .filter((it) => it !== namesake && controllerOf(it)?.uid === uid)
      .sort((a, b) => chronicle.numberOf(b) - chronicle.numberOf(a))
    // A paused Deployment starts no revision, so the one that runs stays as it is.
    if (paused && (!namesake || others.some((it) => chronicle.numberOf(it) > chronicle.numberOf(namesake)))) return

    const present = await this.#keepPresent(hash, namesake, others[0])
    if (present) await this.#count(present, 'present')
    for (const [i, revision] of others.entries()) {
      const role = i === 0 ? 'previous' : 'older'
      if (i < revisionHistoryLimit || chronicle.wantedBy?.(workload, role)) await this.#count(revision, role)
      else await client.delete(chronicle.revisionKind, addressOf(cluster, revision))
    }
  }

  /** A template that comes back gets the next number, as a new one does. */
  async #keepPresent(hash: string, namesake?: KubeObject, newest?: KubeObject): Promise<KubeObject | undefined> {
    const { client, chronicle, cluster, workload } = this
    const { revisionKind, numberAnnotation } = chronicle
    const isOwn = namesake && controllerOf(namesake)?.uid === workload.metadata.uid
    const number = Math.max(isOwn ? chronicle.numberOf(namesake) : 0, (newest ? chronicle.numberOf(newest) : 0) + 1)
    const { metadata, ...content } = chronicle.draft(workload, hash, number)
    const address = addressOf(cluster, { metadata })
    if (namesake && !isOwn && !(await this.#clearAway(namesake))) return undefined
    const present = isOwn
      ? await client.change(revisionKind, address, (it) => {
          Object.assign(it, content, {
            metadata: { ...it.metadata, ...metadata, annotations: nonEmpty(metadata.annotations) },
          })
        })
      : await client.create(revisionKind, cluster, { metadata, ...content })
    if (!numberAnnotation) return present

    const show = ({ metadata: own }: Workload) => {
      if (own.generation !== workload.metadata.generation || own.uid !== workload.metadata.uid) return
      own.annotations = { ...own.annotations, [numberAnnotation]: String(number) }
    }
    // By way of the status, so that the generation stays.
    await client.change(chronicle.workloadKind, addressOf(cluster, workload), show, 'status')
    return present
  }

  /** The name has the template's hash, so an earlier workload of this name has left it, unless another controls it. */
  #clearAway(namesake: KubeObject): Promise<boolean> {
    const { kind, metadata } = this.workload
    const owner = controllerOf(namesake)
    if (owner && (owner.kind !== kind || owner.name !== metadata.name)) {
      throw errors.badRequest(`${owner.kind} ${owner.name} controls the ${namesake.kind} ${namesake.metadata.name}`)
    }
    return this.client.delete(this.chronicle.revisionKind, addressOf(this.cluster, namesake))
  }

  async #count(revision: KubeObject, role: Role): Promise<void> {
    const { client, chronicle, workload } = this
    if (!chronicle.statusOf) return
    const address = addressOf(this.cluster, revision)
    await client.change(chronicle.revisionKind, address, ({ spec }) => {
      if (isObject(spec)) spec.replicas = chronicle.wantedBy?.(workload, role)
    })
    await client.setStatus(chronicle.revisionKind, address, (it) => chronicle.statusOf?.(it, workload, role))
  }
}

const nonEmpty = (marks: Record<string, string> = {}) => (Object.keys(marks).length > 0 ? marks : undefined)

export async function keepHistory(client: LocalClient, chronicle: Chronicle, address: Address): Promise<void> {
  const workload = await client.get(chronicle.workloadKind, address)
  if (!workload || workload.metadata.deletionTimestamp) return
  const refusal = await refusalOf(new History(client, chronicle, address.cluster, workload).keep())
  if (!refusal) return
  const message = `the hub cannot keep this revision, so there will be no rollback to it: ${refusal}`
  await warnAbout(client, address.cluster, workload, { reason: 'RevisionNotKept', message, occasion: '' })
}
