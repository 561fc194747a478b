import { CODE_PARAMETER, consoleLinksPath, type ConsoleLink } from '../../../apis/cellplane/console.js'
import { humanDuration } from '../../runtime/duration.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import type { HubClient } from '../hub-client.js'

export async function consoleLink(hub: HubClient): Promise<{ url: string; expiresAt: string }> {
  const { code, expiresAt } = await hub.service<ConsoleLink>(consoleLinksPath(hub.path), { method: 'POST' })
  return { url: `${hub.hubUrl}/ui/#${CODE_PARAMETER}=${code}`, expiresAt }
}

async function ui(hub: HubClient, _flags: object, { terminal }: CliCommand): Promise<Result> {
  const link = await consoleLink(hub)
  const minutes = Math.max(Math.round((Date.parse(link.expiresAt) - Date.now()) / 60_000), 1)
  terminal.tell([
    `This link signs one browser in as you, to read only. Use it within ${humanDuration(minutes * 60_000)}.`,
    "A browser warns about the hub's certificate unless it trusts the CA in your kubeconfig.",
  ])
  return { value: link, lines: [link.url] }
}

export function addUi(program: CliCommand): void {
  talksToHub(
    program
      .command('ui')
      .description('print a link that signs a browser in to the web console, once')
      .examples('ui', 'ui | xargs xdg-open'),
    ui,
  )
}
