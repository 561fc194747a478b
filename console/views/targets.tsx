/** The map: a workspace's targets, grouped by their cell of one type. */
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import { getOwn } from '../../src/runtime/json.js'
import { useFeeds } from '../data/feeds.js'
import { capacityOf, healthOf, isReady, releaseOf, wordsOf } from '../data/targets.js'
import { byName, distinct, groupBy } from '../lists.js'
import { Badge, Bar, Filter, Legend, Missing, NoMatch, Panel, passes, Stat, Switch, type Tone } from '../parts.js'
import { adjust, isOn, linkTo, type Route } from '../route.js'
import { NoTargets } from './no-targets.js'

/** No cell type can have this name. */
const BY_RELEASE = '(release)'
/** Beyond this, cards give way to tiles, so that a large fleet is seen at once. */
const MOST_CARDS = 24
const TONES: Tone[] = ['good', 'warn', 'bad', 'quiet']

const readyOf = (targets: SyncTarget[]) => `${targets.filter(isReady).length} of ${targets.length}`

function Summary({ targets }: { targets: SyncTarget[] }) {
  const releases = groupBy(targets, releaseOf).filter(([release]) => release)
  return (
    <dl class="stats">
      <Stat label="Ready">
        {readyOf(targets)}
        <Bar parts={TONES.map((tone) => [tone, targets.filter((target) => healthOf(target).tone === tone).length])} />
      </Stat>
      <Stat label="Capacity">{capacityOf(targets) ?? 'No Nodes'}</Stat>
      <Stat label="Kubernetes releases">
        {releases.length === 0 && 'Not known yet'}
        {releases.map(([release, { length }]) => (
          <span key={release}>
            {release} <small>×{length}</small>
          </span>
        ))}
      </Stat>
    </dl>
  )
}

function Card({ target, workspace }: { target: SyncTarget; workspace: string }) {
  const { name } = target.metadata
  const { tone, label } = healthOf(target)
  const version = target.status?.kubernetesVersion
  return (
    <li>
      <a class={`card ${tone}`} href={linkTo(workspace, 'targets', { name })}>
        <strong title={name}>{name}</strong>
        <span>
          <Badge tone={tone}>{label}</Badge>
          <span title={version}>{version}</span>
        </span>
        <small>{capacityOf([target]) ?? 'No Nodes reported'}</small>
      </a>
    </li>
  )
}

function Tile({ target, workspace }: { target: SyncTarget; workspace: string }) {
  const { name } = target.metadata
  const { tone, label } = healthOf(target)
  const facts = [name, label, target.status?.kubernetesVersion, capacityOf([target])].filter(Boolean).join(', ')
  return (
    <li>
      <a class={`card tile ${tone}`} href={linkTo(workspace, 'targets', { name })} title={facts}>
        <strong>{name}</strong>
        <small>{releaseOf(target)}</small>
      </a>
    </li>
  )
}

export function TargetsView({ route }: { route: Route }) {
  const feed = useFeeds().read(route.workspace, 'synctargets')
  if (!feed.items) return <Missing feed={feed} what="targets" />
  if (feed.items.length === 0) return <NoTargets route={route} />

  const types = [...distinct(feed.items.flatMap(({ spec }) => Object.keys(spec.cells ?? {}))), BY_RELEASE]
  const by = types.find((type) => type === route.params.by) ?? types[0] ?? BY_RELEASE
  const keyOf = by === BY_RELEASE ? releaseOf : ({ spec }: SyncTarget) => getOwn(spec.cells ?? {}, by) ?? ''
  const label = by === BY_RELEASE ? 'Kubernetes' : by
  const shown = feed.items.filter((target) => passes(route, wordsOf(target))).sort(byName)
  const compact = isOn(route, 'compact', shown.length > MOST_CARDS)
  const Item = compact ? Tile : Card
  const groups = groupBy(shown, keyOf).sort(([a], [b]) => Number(!a) - Number(!b))
  return (
    <>
      <Summary targets={feed.items} />
      <div class="toolbar">
        <Filter route={route} label="Filter targets" />
        <label>
          Group by
          <select value={by} onChange={({ currentTarget }) => adjust(route, { by: currentTarget.value })}>
            {types.map((type) => (
              <option key={type} value={type}>
                {type === BY_RELEASE ? 'Kubernetes release' : type}
              </option>
            ))}
          </select>
        </label>
        <Switch route={route} name="compact" on={compact}>
          Compact
        </Switch>
        {compact && <Legend of={{ good: 'Ready', warn: 'Held back', bad: 'Not ready', quiet: 'Not joined' }} />}
      </div>
      {shown.length === 0 && <NoMatch route={route} />}
      <div
        class={compact ? 'map compact' : 'map'}
        style={{ '--letters': Math.max(...shown.map(({ metadata }) => metadata.name.length)) }}
      >
        {groups.map(([id, targets]) => (
          <div key={id} style={{ '--targets': targets.length }}>
            <Panel
              title={
                <>
                  <small>{label}</small> {id || <em>none</em>}
                </>
              }
              aside={[`${readyOf(targets)} ready`, capacityOf(targets)].filter(Boolean).join(' · ')}
            >
              <ul class="cards">
                {targets.map((target) => (
                  <Item key={target.metadata.uid} target={target} workspace={route.workspace} />
                ))}
              </ul>
            </Panel>
          </div>
        ))}
      </div>
    </>
  )
}
