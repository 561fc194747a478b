/** One object: what became of it on each target, and why it is on no others. */
import type { Member } from '../../apis/cellplane/assignment.js'
import type { Delivery } from '../../apis/cellplane/delivery.js'
import { labels } from '../../apis/cellplane/names.js'
import { valueAt } from '../../src/runtime/json.js'
import { useFeeds } from '../data/feeds.js'
import { byUrgency, lostFieldsOf, TONES, workloadsOf } from '../data/workloads.js'
import { byText, counted } from '../lists.js'
import { Badge, Chips, Heading, Missing, Notice, Panel, Table } from '../parts.js'
import type { Route } from '../route.js'
import { Choice } from './assignment.js'

/** More would push the deliveries out of sight. */
const REJECTIONS_UNFOLDED = 12

function Row({ delivery, member }: { delivery: Delivery; member?: Member }) {
  const { target } = delivery.spec
  const { phase, reason, message, version, namespace, overrides = [], copy } = delivery.status
  const lost = lostFieldsOf(delivery)
  const ready = Number(valueAt(copy, ['status', 'readyReplicas']) ?? 0)
  return (
    <tr>
      <th scope="row">{target}</th>
      <td>
        <Badge tone={TONES[phase]}>{phase}</Badge>
      </td>
      <td>{version && <code>{version}</code>}</td>
      <td>{namespace}</td>
      <td>{copy?.replicas !== undefined && `${ready}/${copy.replicas}`}</td>
      <td>
        <Chips of={overrides} />
      </td>
      <td class="prose">
        {member?.notReady && <p class="bad">The target is not Ready, so this is its last report.</p>}
        {member?.role === 'Leaving' && <p>The namespace is moving away from it.</p>}
        {(message ?? phase !== 'Synced') && <p>{message ?? reason}</p>}
        {lost.length > 0 && (
          <p class="lost">
            {phase === 'Blocked' ? 'Would be lost:' : 'Lost:'} <Chips of={lost} />
          </p>
        )}
      </td>
    </tr>
  )
}

export function WorkloadView({ route }: { route: Route }) {
  const { namespace, group = '', kind = '', name = '' } = route.params
  const feeds = useFeeds()
  const fields = { 'spec.object.kind': kind, 'spec.object.name': name }
  const feed = feeds.read(route.workspace, 'deliveries', { namespace, fields })
  const { items: assignments = [] } = feeds.read(route.workspace, 'assignments', { namespace })
  if (!feed.items) return <Missing feed={feed} what="deliveries" />

  const workload = workloadsOf(feed.items).find(({ id }) => id.group === group)
  const deliveries = workload?.deliveries.sort(
    (a, b) => byUrgency(a.status, b.status) || byText(a.spec.target, b.spec.target),
  )
  const isClusterScoped = deliveries?.[0].spec.clusterScoped
  const members = new Map(assignments.flatMap(({ status }) => status.targetRefs.map((it) => [it.uid, it] as const)))
  return (
    <>
      <Heading route={route} back={`Workloads in ${namespace}`}>
        <small>{kind}</small>
        {workload && <Badge tone={TONES[workload.phase]}>{workload.phase}</Badge>}
      </Heading>
      {!deliveries && (
        <Notice title="It has no deliveries">
          <p>It has been deleted, or goes to no target.</p>
        </Notice>
      )}
      {assignments.length > 0 && !isClusterScoped && (
        <Panel title="Placement">
          {assignments.map((assignment) => (
            <Choice
              key={assignment.metadata.uid}
              assignment={assignment}
              open={(assignment.status.rejected?.length ?? 0) <= REJECTIONS_UNFOLDED}
            />
          ))}
        </Panel>
      )}
      {deliveries && (
        <Panel title="Deliveries" aside={counted(deliveries.length, 'target')}>
          <Table columns={['Target', 'Phase', 'Version', 'Namespace', 'Ready', 'Overrides', 'Notes']}>
            {deliveries.map((delivery) => (
              <Row
                key={delivery.metadata.uid}
                delivery={delivery}
                member={members.get(delivery.metadata.labels?.[labels.targetUID] ?? '')}
              />
            ))}
          </Table>
        </Panel>
      )}
    </>
  )
}
