import { CODE_HEADER, consoleLinksPath, type ConsoleSession } from '../../apis/cellplane/console.js'
import type { Endpoint, Requester } from '../support/requester.js'
import { requesterFor } from '../support/requester.js'
import { must } from '../support/users.js'

type Request = Requester['request']

export const linkCode = async (request: Request, workspace = 'root'): Promise<string> =>
  (await must(request, 'POST', consoleLinksPath(workspace))).code

/** As a browser does, with no credential. */
export async function spend({ endpoint: { url, ca } }: { endpoint: Endpoint }, code: string) {
  const { request, close } = requesterFor({ url: new URL(url).origin, ca })
  return request('POST', '/ui/session', undefined, { [CODE_HEADER]: code }).finally(close)
}

export async function signIn(
  hub: { endpoint: Endpoint },
  request: Request,
  workspace?: string,
): Promise<ConsoleSession> {
  return (await spend(hub, await linkCode(request, workspace))).body
}
