/** The viewer's session. It is kept for the hub's origin, so that a reload or a second tab needs no new link. */
import { CODE_HEADER, CODE_PARAMETER, type ConsoleSession } from '../apis/cellplane/console.js'

const KEY = 'cellplane.session'

export type Absence = 'none' | 'spent' | 'ended' | 'left' | 'unreachable'

/** Takes a link's code out of the address bar, and so out of the tab's history. */
export function takeCode(): string | undefined {
  const code = new URLSearchParams(location.hash.slice(1)).get(CODE_PARAMETER)
  if (code === null) return undefined
  history.replaceState(null, '', location.pathname)
  return encodeURIComponent(code)
}

export async function spendCode(code: string): Promise<ConsoleSession | Absence> {
  const answer = await fetch('session', { method: 'POST', headers: { [CODE_HEADER]: code } }).catch(() => undefined)
  if (!answer?.ok) return answer?.status === 401 ? 'spent' : 'unreachable'
  const text = await answer.text()
  localStorage.setItem(KEY, text)
  return JSON.parse(text) as ConsoleSession
}

/** The hub says whether it is still good. */
export const keptSession = () => JSON.parse(localStorage.getItem(KEY) ?? 'null') as ConsoleSession | null

/** Another tab may have signed in since, and that session stays. */
export function forget({ token }: ConsoleSession): void {
  if (keptSession()?.token === token) localStorage.removeItem(KEY)
}

export function onChangeInOtherTab(listener: () => void): void {
  addEventListener('storage', ({ key }) => (key === KEY || key === null) && listener())
}
