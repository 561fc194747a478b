import { Brand } from './parts.js'
import type { Absence } from './session.js'

const WORDS: Record<Absence, [heading: string, text: string]> = {
  none: ['Sign in from your terminal', 'The console shows what your kubeconfig may see, and changes nothing.'],
  spent: ['This link no longer works', 'A link signs in once, and within 10 minutes.'],
  ended: ['Your session has ended', 'It has expired, or the credential that it was made with is no longer good.'],
  left: ['You have signed out', 'This browser has forgotten your session.'],
  unreachable: ['The hub did not answer', 'Open your link again once the hub is running.'],
}

export function SignedOut({ why }: { why: Absence }) {
  const [heading, text] = WORDS[why]
  document.title = 'Sign in · cellplane'
  return (
    <main class="signed-out">
      <Brand />
      <h1>{heading}</h1>
      <p>{text} To get a link, run:</p>
      <pre>cellplane ui</pre>
    </main>
  )
}
