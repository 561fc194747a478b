/** The frame around every view. */
import type { ComponentType } from 'preact'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import type { ConsoleSession } from '../apis/cellplane/console.js'
import { useFeeds } from './data/feeds.js'
import { Badge, Brand, Notice } from './parts.js'
import { linkTo, type Route } from './route.js'
import { chooseTheme, chosenTheme, THEMES } from './theme.js'
import { SkewView } from './views/skew.js'
import { TargetView } from './views/target.js'
import { TargetsView } from './views/targets.js'
import { Tree } from './views/tree.js'
import { WorkloadView } from './views/workload.js'
import { WorkloadsView } from './views/workloads.js'

type View = ComponentType<{ route: Route }>

/** `One` is shown for a route with a `name`. */
const TABS: { view: string; title: string; All: View; One?: View }[] = [
  { view: 'targets', title: 'Targets', All: TargetsView, One: TargetView },
  { view: 'skew', title: 'Skew matrix', All: SkewView },
  { view: 'workloads', title: 'Workloads', All: WorkloadsView, One: WorkloadView },
]

const NoSuchPage = () => <Notice title="There is no such page" />

const clock = (at: number | string) => new Date(at).toLocaleTimeString([], { timeStyle: 'short' })

function useShortcuts({ workspace }: Route): void {
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.ctrlKey || event.metaKey || event.altKey || (event.target as Element).matches('[type=search], select'))
        return
      const tab = TABS[Number(event.key) - 1]
      if (tab) location.hash = linkTo(workspace, tab.view)
      else if (event.key === '/') document.getElementById('filter')?.focus()
      else return
      event.preventDefault()
    }
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [workspace])
}

function Account({ session, signOut }: { session: ConsoleSession; signOut: () => void }) {
  return (
    <div class="account">
      <strong>{session.user}</strong>
      <span>Read-only, until {clock(session.expiresAt)}</span>
      <div>
        <select aria-label="Theme" onChange={({ currentTarget }) => chooseTheme(currentTarget.value)}>
          {THEMES.map((theme) => (
            <option key={theme} selected={theme === chosenTheme()}>
              {theme}
            </option>
          ))}
        </select>
        <button onClick={signOut}>Sign out</button>
      </div>
    </div>
  )
}

export function Shell({ session, route, signOut }: { session: ConsoleSession; route: Route; signOut: () => void }) {
  const { workspace, view, params } = route
  const tab = TABS.find((tab) => tab.view === view)
  const Shown = (params.name ? tab?.One : tab?.All) ?? NoSuchPage
  const main = useRef<HTMLElement>(null)
  const staleSince = useRef<number>()
  const { snapshots } = useFeeds()
  const stale = snapshots.find(({ state }) => state === 'stale')
  staleSince.current = stale && (staleSince.current ?? Date.now())
  const hasHeard = snapshots.some(({ state }) => state !== 'loading')
  useShortcuts(route)
  useLayoutEffect(() => {
    document.title = [params.name ?? tab?.title, workspace, 'cellplane'].filter(Boolean).join(' · ')
    main.current?.scrollTo(0, 0)
    // The link that had the focus may have gone with its view.
    if (document.activeElement === document.body && hasHeard) main.current?.focus()
  }, [workspace, view, params.name])

  return (
    <div class="shell">
      <aside>
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Brand />
        <Tree top={session.top} route={route} />
        <Account session={session} signOut={signOut} />
      </aside>
      <header>
        <h1>{workspace}</h1>
        <nav aria-label="Views">
          {TABS.map(({ view, title }, index) => (
            <a
              key={view}
              href={linkTo(workspace, view)}
              aria-current={view === route.view && 'page'}
              aria-keyshortcuts={String(index + 1)}
            >
              {title}
            </a>
          ))}
        </nav>
        <span role="status">
          <Badge tone={stale ? 'bad' : hasHeard ? 'good' : 'busy'}>
            {stale ? 'Not live' : hasHeard ? 'Live' : 'Connecting'}
          </Badge>
        </span>
        {staleSince.current && (
          <p class="banner bad" role="alert">
            Not updated since {clock(staleSince.current)}, and trying again. {stale?.failure?.message}
          </p>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        <Shown key={workspace} route={route} />
      </main>
    </div>
  )
}
