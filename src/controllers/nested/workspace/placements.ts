/** A child workspace gets a copy of each Placement that selects its Cluster's namespace. */
import type { Assignment } from '../../../../apis/cellplane/assignment.js'
import { annotations, GROUP } from '../../../../apis/cellplane/names.js'
import type { Condition } from '../../../../apis/meta.js'
import type { Placement } from '../../../../apis/scheduling/placement.js'
import { storageApi, subjectOf } from '../../../registry/api.js'
import { AUTHOR_ANNOTATION, isAuthoredBy } from '../../../registry/authorship.js'
import { create } from '../../../registry/creating.js'
import { namespaceKind } from '../../../registry/kinds/core/namespace.js'
import { assignmentKind } from '../../../registry/kinds/own/assignment.js'
import { placementKind } from '../../../registry/kinds/own/placement.js'
import { workspaceKind } from '../../../registry/kinds/own/workspace.js'
import { addressOf } from '../../../registry/local-client.js'
import type { Admission } from '../../../registry/registry.js'
import { update } from '../../../registry/updating.js'
import { resolveWorkspace } from '../../../registry/workspaces.js'
import { condition } from '../../../runtime/conditions.js'
import { errors } from '../../../runtime/errors.js'
import { clone } from '../../../runtime/json.js'
import { mayBind } from '../../scheduling/binding.js'
import { pathOfWorkspace, selects } from '../../scheduling/policies.js'
import { MANAGER, purge } from '../ownership.js'
import type { Site } from '../site.js'

/** In a child workspace, the Placements whose names start with this are the hub's to keep. */
const PREFIX = 'inherited.'
const LONGEST_NAME = 253
/** On a copy: the name of the original. */
const ORIGIN_ANNOTATION = `${GROUP}/inherited-from`

interface Parent extends Pick<Site, 'client' | 'author' | 'cluster' | 'namespace'> {
  /** Told of each workspace before the authors' rights there are read. */
  consulting(this: void, cluster: string): void
}

interface Inherited {
  name: string
  origin: string
  spec: Placement['spec'] & { locationWorkspace: string }
  targets: string[]
}

export const chosenTargets = (assignments: readonly Assignment[]): string[] =>
  assignments.flatMap(({ status }) => status.targetRefs.filter(({ role }) => role === 'Chosen').map(({ name }) => name))

/** `path` is that of the workspace which holds the Placement. */
function planInherited({ metadata, spec }: Placement, assignments: Assignment[], path: string): Inherited {
  return {
    name: `${PREFIX}${metadata.name}`.slice(0, LONGEST_NAME).replace(/[-.]+$/, ''),
    origin: metadata.name,
    spec: { ...spec, namespaceSelector: undefined, locationWorkspace: spec.locationWorkspace ?? path },
    targets: chosenTargets(assignments.filter((it) => it.metadata.name === metadata.name)).sort(),
  }
}

/**
 * The copy is written in the authors' name, so the scheduler checks their right to `bind` at each use. Admission is
 * left out because it would refuse an author who lacks that right, and so keep the copy of one who had it at work.
 */
async function write({ client, author }: Parent, child: string, inherited: Inherited, old?: Placement) {
  const { name, origin, spec, targets } = inherited
  const registry = { ...client.registry, admission: [] }
  const api = storageApi(placementKind)
  // A needless claim would count as a change of that field, and so as a write.
  const claim = old && isAuthoredBy(old, author.user) ? old.metadata.annotations?.[AUTHOR_ANNOTATION] : 'me'
  const marks = { [annotations.targets]: targets.join(), [ORIGIN_ANNOTATION]: origin, [AUTHOR_ANNOTATION]: claim }
  const metadata = { name, resourceVersion: old?.metadata.resourceVersion, annotations: marks }
  const body = clone({ apiVersion: api.apiVersion, kind: placementKind.kind, metadata, spec })
  const request = { api, cluster: child, namespace: '', name: old ? name : '', caller: author.user }
  await (old ? update : create)(registry, request, body, { manager: MANAGER })
}

/** A change to its metadata would leave a copy its authors' right to `bind`, and could lift the limit on its targets. */
export const keepInherited: Admission = {
  check({ request: { api, name }, old, caller }) {
    if (!caller || api.kind !== placementKind || !name.startsWith(PREFIX)) return
    const origin = old?.metadata.annotations?.[ORIGIN_ANNOTATION]
    if (!origin) return
    throw errors.forbidden(subjectOf(api, name), `the hub keeps it as a copy of the parent's Placement ${origin}`)
  },
}

function placed(namespace: string, wanted: Inherited[], closed: string[]): Condition {
  const targets = [...new Set(wanted.flatMap(({ targets }) => targets))].join(', ')
  const not = (reason: string, message: string) => condition('WorkloadsPlaced', false, reason, message)
  if (wanted.length === 0) return not('NoPlacement', `no Placement selects the namespace ${namespace}`)
  if (closed.length > 0) {
    return not('BindForbidden', `the Cluster's authors may not bind the export kubernetes of ${closed.join(', ')}`)
  }
  if (!targets) return not('NoTarget', `the namespace ${namespace} has no target`)
  return condition('WorkloadsPlaced', true, 'Placed', `the namespace ${namespace} is on ${targets}`)
}

async function inherit(site: Parent, child: string, parentPath: string): Promise<Condition> {
  const { client, author, cluster, namespace, consulting } = site
  const home = await client.get(namespaceKind, { cluster, namespace: '', name: namespace })
  const assignments = await client.list(assignmentKind, { cluster, namespace })
  const wanted = (await client.list(placementKind, { cluster }))
    .filter((placement) => home && selects(placement, home))
    .map((placement) => planInherited(placement, assignments, parentPath))
  const copies = await client.list(placementKind, { cluster: child, namePrefix: PREFIX })

  const closed = new Set<string>()
  for (const inherited of wanted) {
    const path = inherited.spec.locationWorkspace
    const host = (await resolveWorkspace(client.registry.store, path)) ?? path
    consulting(host)
    const isAllowed = await mayBind(client.registry, author.user, child, host)
    const old = copies.find(({ metadata }) => metadata.name === inherited.name)
    if (!isAllowed) closed.add(path)
    if (isAllowed || old) await write(site, child, inherited, old)
  }
  for (const copy of copies) {
    const isWanted = wanted.some(({ name }) => name === copy.metadata.name)
    if (!isWanted) await purge(client, placementKind, addressOf(child, copy))
  }
  return placed(namespace, wanted, [...closed])
}

/** Says whether the named workspace's workloads have somewhere to run, unless it is not there or not ready. */
export async function followNamespace(parent: Parent, name: string): Promise<Condition | undefined> {
  const { client, cluster } = parent
  const { metadata, spec, status } = (await client.get(workspaceKind, { cluster, namespace: '', name })) ?? {}
  if (!spec?.cluster || status?.phase !== 'Ready' || metadata?.deletionTimestamp) return undefined
  return inherit(parent, spec.cluster, (await pathOfWorkspace(client, cluster)) ?? cluster)
}
