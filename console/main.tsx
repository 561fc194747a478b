import { render } from 'preact'
import type { ConsoleSession } from '../apis/cellplane/console.js'
import { Feeds, FeedsContext } from './data/feeds.js'
import { readRoute } from './route.js'
import { forget, keptSession, onChangeInOtherTab, spendCode, takeCode, type Absence } from './session.js'
import { Shell } from './shell.js'
import { SignedOut } from './signed-out.js'
import { applyTheme } from './theme.js'

let current: { session: ConsoleSession; feeds: Feeds } | Absence = 'none'

function become(next: ConsoleSession | Absence): void {
  const before = current
  current = typeof next === 'string' ? next : { session: next, feeds: new Feeds(next.token, draw) }
  draw()
  if (typeof before !== 'string') before.feeds.close()
}

function leave(session: ConsoleSession, why: Absence): void {
  forget(session)
  become(why)
}

/** Draws the whole page, and Preact changes what differs. */
function draw(): void {
  if (typeof current === 'string') return render(<SignedOut why={current} />, document.body)
  const { session, feeds } = current
  if (feeds.snapshots.some(({ failure }) => failure?.code === 401)) return leave(session, 'ended')
  render(
    <FeedsContext.Provider key={session.token} value={feeds}>
      <Shell session={session} route={readRoute(session.workspace)} signOut={() => leave(session, 'left')} />
    </FeedsContext.Provider>,
    document.body,
  )
  feeds.sweep()
}

/** A link may also be pasted into a tab that has the console open. */
async function followAddress(otherwise: () => void): Promise<void> {
  const code = takeCode()
  if (code === undefined) return otherwise()
  const outcome = await spendCode(code)
  // Opening one's own link again is no reason to lose the session.
  become(outcome === 'spent' ? (keptSession() ?? outcome) : outcome)
}

applyTheme()
addEventListener('hashchange', () => void followAddress(draw))
onChangeInOtherTab(() => become(keptSession() ?? 'left'))
void followAddress(() => become(keptSession() ?? 'none'))
