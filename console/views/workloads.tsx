/** Every object that has a Delivery, by namespace. */
import { useMemo } from 'preact/hooks'
import { findCondition } from '../../src/runtime/conditions.js'
import { useFeeds } from '../data/feeds.js'
import { lostFieldsOf, TONES, workloadsOf, type Workload } from '../data/workloads.js'
import { counted, distinct, groupBy } from '../lists.js'
import {
  Badge,
  Bar,
  Chips,
  Filter,
  Missing,
  NoMatch,
  Notice,
  Panel,
  passes,
  Table,
  useOutsideValue,
  type Tone,
} from '../parts.js'
import { adjust, linkTo, type Route } from '../route.js'
import { Choice } from './assignment.js'

const MOST_ROWS = 500
const BAR: Tone[] = ['good', 'busy', 'bad', 'quiet']

function Row({ workload: { id, phase, deliveries }, workspace }: { workload: Workload; workspace: string }) {
  const having = (tone: Tone) => deliveries.filter(({ status }) => TONES[status.phase] === tone).length
  const lost = distinct(deliveries.flatMap(lostFieldsOf)).length
  const rules = deliveries.flatMap(({ status }) => status.overrides ?? [])
  const overrides = distinct(rules.map((rule) => rule.replace(/\[.*/, ''))).length
  return (
    <tr>
      <th scope="row">
        <a href={linkTo(workspace, 'workloads', id)}>{id.name}</a> <small>{id.kind}</small>
      </th>
      <td>
        <Badge tone={TONES[phase]}>{phase}</Badge>
      </td>
      <td>
        <span class="progress">
          <Bar parts={BAR.map((tone) => [tone, having(tone)])} />
          {having('good')} of {deliveries.length}
        </span>
      </td>
      <td>
        <Chips of={distinct(deliveries.map(({ status }) => status.version))} />
      </td>
      <td class="prose">
        {[lost && counted(lost, 'lost field'), overrides && counted(overrides, 'override')].filter(Boolean).join(', ')}
      </td>
    </tr>
  )
}

function Namespaces({ route }: { route: Route }) {
  const { workspace, params } = route
  const feeds = useFeeds()
  const feed = feeds.read(workspace, 'deliveries', { namespace: params.namespace })
  const { items: assignments = [] } = feeds.read(workspace, 'assignments', { namespace: params.namespace })
  const all = useMemo(() => workloadsOf(feed.items ?? []), [feed])
  if (!feed.items) return <Missing feed={feed} what="deliveries" hint={params.namespace ? '' : 'Try one namespace.'} />
  if (all.length + assignments.length === 0) {
    return (
      <Notice title={`Nothing is placed ${params.namespace ? 'in this namespace' : 'yet'}`}>
        <p>Objects appear here once a Placement sends their namespace to a target. To make one:</p>
        <pre>cellplane bind compute --targets All</pre>
      </Notice>
    )
  }

  const matching = all.filter(({ id, phase }) => passes(route, [id.namespace, id.kind, id.name, phase]))
  const shown = new Map(groupBy(matching.slice(0, MOST_ROWS), ({ id }) => id.namespace))
  const assigned = new Map(groupBy(assignments, ({ metadata }) => metadata.namespace ?? ''))
  // A namespace that has lost all its targets may have no Delivery, and still needs explaining.
  const unplaced = assignments.filter(
    ({ metadata, status }) => !status.targets.length && passes(route, [metadata.namespace]),
  )
  const namespaces = distinct([
    ...shown.keys(),
    ...unplaced.slice(0, MOST_ROWS).map(({ metadata }) => metadata.namespace),
  ])
  return (
    <>
      {namespaces.length === 0 && <NoMatch route={route} />}
      {matching.length > MOST_ROWS && (
        <p class="banner warn">
          These are the {MOST_ROWS} most pressing of {counted(matching.length, 'object')}. Filter to see others.
        </p>
      )}
      {namespaces.map((namespace) => (
        <Panel
          key={namespace}
          title={
            <>
              <small>namespace</small> <a href={linkTo(workspace, 'workloads', { namespace })}>{namespace}</a>
            </>
          }
        >
          {shown.has(namespace) && (
            <div class="workloads">
              <Table columns={['Object', 'Phase', 'Synced', 'Versions', 'Changes']}>
                {shown.get(namespace)?.map((workload) => (
                  <Row key={Object.values(workload.id).join('/')} workload={workload} workspace={workspace} />
                ))}
              </Table>
            </div>
          )}
          {assigned.get(namespace)?.map((assignment) => (
            <Choice key={assignment.metadata.uid} assignment={assignment} open={!shown.has(namespace)} />
          ))}
        </Panel>
      ))}
    </>
  )
}

/** A Placement that no target fits has no Assignments, so only it can say why. */
function UnmetPlacements({ workspace }: { workspace: string }) {
  const { items = [] } = useFeeds().read(workspace, 'placements')
  return items.map(({ metadata: { name }, status }) => {
    const unmet = ['Ready', 'Scheduled']
      .map((type) => findCondition(status?.conditions, type))
      .find((it) => it?.status === 'False')
    return (
      unmet && (
        <p key={name} class="banner warn">
          Placement {name}: {unmet.message ?? unmet.reason}
        </p>
      )
    )
  })
}

export function WorkloadsView({ route }: { route: Route }) {
  const { namespace = '' } = route.params
  return (
    <>
      <div class="toolbar">
        <Filter route={route} label="Filter objects" />
        <label>
          Namespace
          <input
            type="search"
            placeholder="All"
            ref={useOutsideValue(namespace)}
            onChange={({ currentTarget }) => adjust(route, { namespace: currentTarget.value.trim() })}
          />
        </label>
      </div>
      <UnmetPlacements workspace={route.workspace} />
      <Namespaces route={route} />
    </>
  )
}
