/** The subcommands of `ws` that hand out access, and take it back. */
import { Option } from 'commander'
import type { JsonObject } from '../../runtime/json.js'
import { kubeconfigDocument } from '../../runtime/kubeconfig-files.js'
import { withFilesInlined } from '../../runtime/quick-connection.js'
import type { CliCommand } from '../cli-command.js'
import { talksToHub, type Result } from '../client-command.js'
import { tokenLifetime, userName } from '../flags.js'
import type { HubClient } from '../hub-client.js'
import { grantAccess, revokeAccess, ROLES, type Role } from '../members.js'
import { invocation } from '../output.js'
import { PATH_HELP } from '../workspace-path.js'

const DEFAULT_LIFETIME = '365d'

interface KubeconfigFlags {
  user?: string
  role?: Role
  expires: number
}

async function kubeconfig(hub: HubClient, path: string, flags: KubeconfigFlags, command: CliCommand): Promise<Result> {
  const { user, role, expires } = flags
  const isForOther = Boolean(user ?? role) || command.getOptionValueSource('expires') !== 'default'
  if (isForOther && !(user && role))
    throw new Error('access for another needs both --user NAME and --role admin|edit|view')
  const workspace = await hub.at(path).checked()
  const cluster = await withFilesInlined({ ...hub.kubeconfig.cluster, server: workspace.server })
  const printed = (name: string, credentials: JsonObject): Result => {
    return { value: kubeconfigDocument(name, { context: {}, cluster, user: credentials }), lines: [], format: 'yaml' }
  }
  if (!user || !role) return printed(workspace.path, await withFilesInlined(hub.kubeconfig.user))

  const { token, expires: until } = await grantAccess(workspace, user, role, expires)
  command.terminal.tell([
    `${user} has the role ${role} in ${workspace.path}, and this kubeconfig is good until ${until}.`,
    `To end that: ${invocation()} ws revoke ${workspace.path} --user ${user}`,
  ])
  return printed(`${user}@${workspace.path}`, { token })
}

async function revoke(hub: HubClient, path: string, { user }: { user: string }): Promise<Result> {
  const workspace = await hub.at(path).checked()
  if (!(await revokeAccess(workspace, user))) {
    const all = '`kubectl get serviceaccounts -n cellplane-system` there lists those who have one'
    throw new Error(`${user} was given no kubeconfig for ${workspace.path}; ${all}`)
  }
  return {
    value: { path: workspace.path, user },
    lines: [`Every kubeconfig that ${user} was given for ${workspace.path} has ended.`],
  }
}

export function addAccess(ws: CliCommand): void {
  const expires = new Option('--expires <TIME>', 'with --user: how long it is good for')
  talksToHub(
    ws
      .command('kubeconfig')
      .description("print a self-contained kubeconfig for a workspace: with --user another's, or else your own")
      .argument('<PATH>', PATH_HELP)
      .option('--user <NAME>', 'give this teammate or tool access to the one workspace', userName)
      .addOption(
        new Option('--role <ROLE>', 'with --user: what they may do, in place of any earlier role').choices(ROLES),
      )
      .addOption(expires.argParser(tokenLifetime).default(tokenLifetime(DEFAULT_LIFETIME), DEFAULT_LIFETIME))
      .examples('ws kubeconfig root:team --user ada --role edit > ada.kubeconfig'),
    kubeconfig,
    { anywhere: true },
  )
  talksToHub(
    ws
      .command('revoke')
      .description('end the access that `ws kubeconfig --user` gave, at once')
      .argument('<PATH>', PATH_HELP)
      .requiredOption('--user <NAME>', 'whose access', userName)
      .examples('ws revoke root:team --user ada'),
    revoke,
    { anywhere: true },
  )
}
