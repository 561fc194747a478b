import { qualified } from '../../apis/meta.js'
import { useFeeds } from '../data/feeds.js'
import { outcomeOf } from '../data/skew.js'
import { capacityOf, cellsOf, healthOf } from '../data/targets.js'
import { Badge, Chips, Heading, Missing, Notice, Panel, Stat, Table } from '../parts.js'
import type { Route } from '../route.js'

export function TargetView({ route }: { route: Route }) {
  const feed = useFeeds().read(route.workspace, 'synctargets')
  if (!feed.items) return <Missing feed={feed} what="targets" />
  const target = feed.items.find(({ metadata }) => metadata.name === route.params.name)
  if (!target) return <Notice title={`There is no target ${route.params.name} here`} />

  const { conditions = [], syncedResources = [], kubernetesVersion } = target.status ?? {}
  const { tone, label } = healthOf(target)
  const cells = cellsOf(target)
  return (
    <>
      <Heading route={route} back="Targets">
        <Badge tone={tone}>{label}</Badge>
      </Heading>
      <dl class="stats">
        <Stat label="Kubernetes">{kubernetesVersion ?? 'Not known yet'}</Stat>
        <Stat label="Capacity">{capacityOf([target]) ?? 'No Nodes'}</Stat>
        <Stat label="Cells">{cells.length > 0 ? <Chips of={cells} /> : 'None'}</Stat>
      </dl>
      <Panel title="Conditions">
        <Table columns={['Type', 'Status', 'Reason', 'Message']}>
          {conditions.map(({ type, status, reason, message }) => (
            <tr key={type}>
              <th scope="row">{type}</th>
              <td>
                <Badge tone={type === 'Paused' ? 'warn' : status === 'True' ? 'good' : 'bad'}>{status}</Badge>
              </td>
              <td>{reason}</td>
              <td class="prose">{message}</td>
            </tr>
          ))}
        </Table>
      </Panel>
      <Panel title="Resources">
        <Table columns={['Resource', 'Version', 'Offered', 'Why']}>
          {syncedResources.map((it) => (
            <tr key={qualified(it.resource, it.group)}>
              <th scope="row">{qualified(it.resource, it.group)}</th>
              <td>
                <Badge tone={outcomeOf(it).tone}>{outcomeOf(it).label}</Badge>
              </td>
              <td>
                <Chips of={it.versions} />
              </td>
              <td class="prose">{it.message}</td>
            </tr>
          ))}
        </Table>
      </Panel>
    </>
  )
}
