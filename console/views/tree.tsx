import { useState } from 'preact/hooks'
import { useFeeds, type Feeds } from '../data/feeds.js'
import { byName } from '../lists.js'
import { linkTo, type Route } from '../route.js'

interface Row {
  path: string
  level: number
  /** Unset for a workspace that is known to have no children to show. */
  isOpen?: boolean
  note?: string
}

/** Learning whether a closed workspace has children costs a watch. Later ones are taken to have some. */
const PROBES = 24

function rowsOf(feeds: Feeds, top: string, isOpen: (path: string) => boolean): Row[] {
  let probes = PROBES
  function below(path: string, level: number, phase = 'Ready'): Row[] {
    if (phase !== 'Ready') return [{ path, level, note: phase }]
    if (!isOpen(path) && probes-- <= 0) return [{ path, level, isOpen: false }]
    const { items = [], failure } = feeds.read(path, 'workspaces')
    if (items.length === 0) return [{ path, level, note: failure?.code === 403 ? 'restricted' : undefined }]
    const children = isOpen(path) ? items.toSorted(byName) : []
    return [
      { path, level, isOpen: isOpen(path) },
      ...children.flatMap(({ metadata, status }) =>
        below(`${path}:${metadata.name}`, level + 1, status?.phase ?? 'New'),
      ),
    ]
  }
  return below(top, 1)
}

export function Tree({ top, route: { workspace, view } }: { top: string; route: Route }) {
  const [chosen, setChosen] = useState(new Map<string, boolean>())
  const isOpen = (path: string) => chosen.get(path) ?? (path === top || `${workspace}:`.startsWith(`${path}:`))
  const setOpen = (path: string, open: boolean) => setChosen(new Map(chosen).set(path, open))
  const rows = rowsOf(useFeeds(), top, isOpen)
  const tabStop = rows.find(({ path }) => path === workspace) ?? rows[0]

  function onKey(event: KeyboardEvent, { path, level, isOpen }: Row, index: number) {
    const focus = (at: number) =>
      ((event.currentTarget as Element).parentElement?.children[at] as HTMLElement | undefined)?.focus()
    const parent = () => rows.findLastIndex((row, at) => at < index && row.level < level)
    const moves: Record<string, () => void> = {
      ArrowDown: () => focus(index + 1),
      ArrowUp: () => focus(index - 1),
      ArrowRight: () => (isOpen ? focus(index + 1) : setOpen(path, true)),
      ArrowLeft: () => (isOpen ? setOpen(path, false) : focus(parent())),
      Home: () => focus(0),
      End: () => focus(rows.length - 1),
    }
    const move = event.altKey || event.metaKey ? undefined : moves[event.key]
    if (move) event.preventDefault()
    move?.()
  }

  function toggle(event: Event, { path, isOpen }: Row) {
    event.preventDefault()
    event.stopPropagation()
    setOpen(path, !isOpen)
  }

  return (
    <nav class="tree" aria-labelledby="tree-title">
      <h2 id="tree-title">Workspaces</h2>
      <div role="tree" aria-labelledby="tree-title">
        {rows.map((row, index) => (
          <a
            key={row.path}
            role="treeitem"
            href={linkTo(row.path, view)}
            title={row.path}
            aria-level={row.level}
            aria-expanded={row.isOpen}
            aria-selected={row.path === workspace}
            tabIndex={row === tabStop ? 0 : -1}
            style={{ '--level': row.level }}
            onClick={() => setOpen(row.path, true)}
            onKeyDown={(event) => onKey(event, row, index)}
          >
            <span class="twisty" onClick={(event) => row.isOpen !== undefined && toggle(event, row)} />
            <span class="name">{row.level === 1 ? row.path : row.path.split(':').at(-1)}</span>
            {row.note && <small>{row.note}</small>}
          </a>
        ))}
      </div>
    </nav>
  )
}
