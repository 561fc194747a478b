/** The skew matrix: resources by targets, each with its negotiated version or why there is none. */
import { useState } from 'preact/hooks'
import { qualified } from '../../apis/meta.js'
import { useFeeds } from '../data/feeds.js'
import { columnsOf, isSkewed, rowsOf, type Column, type Outcome, type Row } from '../data/skew.js'
import { wordsOf } from '../data/targets.js'
import { counted } from '../lists.js'
import { Badge, Filter, Legend, Missing, NoMatch, passes, Switch } from '../parts.js'
import { isOn, linkTo, type Route } from '../route.js'
import { NoTargets } from './no-targets.js'

const MERGE_ABOVE = 8
const MOST_NAMED = 8

const idOf = ({ resource, group }: Row) => qualified(resource, group)
const firstOf = ({ targets }: Column) => targets[0].metadata.name

function moveInGrid(event: KeyboardEvent): void {
  const cell = (event.target as Element).closest('td')
  const row = cell?.closest('tr')
  if (!cell || !row || event.altKey || event.metaKey) return
  const next: Record<string, Element | null | undefined> = {
    ArrowLeft: cell.previousElementSibling,
    ArrowRight: cell.nextElementSibling,
    ArrowUp: row.previousElementSibling?.children[cell.cellIndex],
    ArrowDown: row.nextElementSibling?.children[cell.cellIndex],
    Home: row.children[1],
    End: row.lastElementChild,
  }
  if (!(event.key in next)) return
  event.preventDefault()
  ;(next[event.key] as HTMLElement | null | undefined)?.focus()
}

function Explanation(cell: { row: Row; column: Column; outcome: Outcome; workspace: string }) {
  const {
    row,
    column: { release, targets },
    outcome,
    workspace,
  } = cell
  return (
    <section class="explanation panel" aria-label="The chosen cell">
      <h2>
        {idOf(row)} <Badge tone={outcome.tone}>{outcome.label}</Badge>
      </h2>
      <p>{outcome.why}</p>
      <p class="chips">
        {targets.slice(0, MOST_NAMED).map(({ metadata: { name } }) => (
          <a key={name} href={linkTo(workspace, 'targets', { name })}>
            {name}
          </a>
        ))}
        {targets.length > MOST_NAMED && (
          <a href={linkTo(workspace, 'skew', { merge: 'false', q: release && `${release}.` })}>
            and {targets.length - MOST_NAMED} more
          </a>
        )}
      </p>
    </section>
  )
}

function Matrix({ columns, rows, workspace }: { columns: Column[]; rows: Row[]; workspace: string }) {
  // By name, so that the choice stays put while rows and columns come and go.
  const [chosen, choose] = useState<{ row: string; column: string }>()
  const row = rows.find((row) => idOf(row) === chosen?.row) ?? rows[0]
  const named = columns.findIndex(({ targets }) => targets.some(({ metadata }) => metadata.name === chosen?.column))
  const at = named >= 0 ? named : Math.max(row?.outcomes.findIndex(isSkewed) ?? 0, 0)
  const [column, outcome] = [columns[at], row?.outcomes[at]]
  return (
    <>
      <div class="matrix panel">
        <table role="grid" aria-label="Resources by targets" aria-readonly onKeyDown={moveInGrid}>
          <thead>
            <tr>
              <th scope="col">Resource</th>
              {columns.map((column) => (
                <th key={firstOf(column)} scope="col">
                  <strong>{column.release || 'Not joined'}</strong>
                  {column.targets.length > 1 ? counted(column.targets.length, 'target') : firstOf(column)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((one) => (
              <tr key={idOf(one)}>
                <th scope="row">
                  {one.resource} <small>{one.group}</small>
                </th>
                {columns.map((column, index) => (
                  <td
                    key={firstOf(column)}
                    class={one.outcomes[index]?.tone}
                    title={one.outcomes[index]?.why}
                    tabIndex={one === row && index === at ? 0 : -1}
                    aria-selected={one === row && index === at}
                    onFocus={() => choose({ row: idOf(one), column: firstOf(column) })}
                  >
                    {one.outcomes[index]?.label}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {row && column && outcome && <Explanation {...{ row, column, outcome, workspace }} />}
    </>
  )
}

export function SkewView({ route }: { route: Route }) {
  const feed = useFeeds().read(route.workspace, 'synctargets')
  if (!feed.items) return <Missing feed={feed} what="targets" />
  if (feed.items.length === 0) return <NoTargets route={route} />

  const shown = feed.items.filter((target) => passes(route, wordsOf(target)))
  const merge = isOn(route, 'merge', shown.length > MERGE_ABOVE)
  const columns = columnsOf(shown, merge)
  return (
    <>
      <div class="toolbar">
        <Filter route={route} label="Filter targets" />
        <Switch route={route} name="merge" on={merge}>
          Merge targets that are alike
        </Switch>
        <Legend of={{ good: 'Best version', warn: 'Fallback', bad: 'No version' }} />
      </div>
      {shown.length > 0 ? (
        <Matrix columns={columns} rows={rowsOf(columns)} workspace={route.workspace} />
      ) : (
        <NoMatch route={route} />
      )}
    </>
  )
}
