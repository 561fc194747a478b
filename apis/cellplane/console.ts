/** How a viewer gets from a kubeconfig to a browser that is signed in. */

/** A POST here, by a member of the workspace, answers with a ConsoleLink. */
export const consoleLinksPath = (workspace: string): string => `/services/console/${workspace}`

/** A POST on `/ui/session` with a link's code in this header spends the code, and answers with a ConsoleSession. */
export const CODE_HEADER = 'cellplane-sign-in'

/** The code's name in a link's fragment, which a browser sends to no server and puts in no Referer. */
export const CODE_PARAMETER = 'sign-in'

export interface ConsoleLink {
  code: string
  expiresAt: string
}

export interface ConsoleSession {
  /** A bearer token for the ordinary API, good only for what the console reads. */
  token: string
  user: string
  expiresAt: string
  /** The path of the workspace that the link was made in. */
  workspace: string
  /** The highest workspace from which the viewer can list the way down to that one. */
  top: string
}
