/** The flags of `serve` and `demo` that guard the hub. They are named as kube-apiserver's are, where it has the like. */
import { InvalidArgumentError } from 'commander'
import type { HubOptions } from '../hub/index.js'
import type { CliCommand } from './cli-command.js'
import { distinct, duration, nonEmpty, pair, repeated, wholeNumber, type Pair } from './flags.js'

export interface GuardFlags {
  tokenAuthFile?: string
  clientCaFile?: string
  oidcIssuerUrl?: string
  oidcClientId?: string
  oidcCaFile?: string
  oidcUsernameClaim?: string
  oidcUsernamePrefix?: string
  oidcGroupsClaim?: string
  oidcGroupsPrefix?: string
  oidcRequiredClaim?: Pair[]
  encryptionKeyFile?: string
  auditLogPath?: string
  auditLogMaxsize?: number
  auditLogMaxbackup?: number
  maxRequestsInflight?: number
  allowClusterHost?: string[]
  eventTtl?: number
}

type Guards = Pick<
  HubOptions,
  'authentication' | 'encryptionKeyFile' | 'auditLog' | 'requestLimits' | 'allowedClusterHosts' | 'eventTtlMs'
>

function hostPattern(text: string): string {
  if (/^((\*\.)?[a-z\d]([a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(:[1-9]\d{0,4})?$/i.test(text)) return text
  throw new InvalidArgumentError('Expected HOST or *.DOMAIN, with or without :PORT.')
}

function lifetime(text: string): number {
  const ms = duration(text)
  if (ms >= 1000) return ms
  throw new InvalidArgumentError('Expected a time of at least 1s, such as 10m or 24h.')
}

export const withGuardOptions = (command: CliCommand): CliCommand =>
  command
    .optionsGroup('Signing in:')
    .option('--token-auth-file <FILE>', 'static tokens, as CSV lines: token,user,uid,"group1,group2"', nonEmpty)
    .option('--client-ca-file <FILE>', "trust this CA's client certificates too", nonEmpty)
    .option('--oidc-issuer-url <URL>', 'take ID tokens of this issuer; needs --oidc-client-id', nonEmpty)
    .option('--oidc-client-id <ID>', 'the audience that they must have', nonEmpty)
    .option('--oidc-ca-file <FILE>', "the CA of the issuer's certificate (default: the system's)", nonEmpty)
    .option('--oidc-username-claim <CLAIM>', "the claim with the user's name (default: sub)", nonEmpty)
    .option('--oidc-username-prefix <TEXT>', 'put before names; - for none (default: ISSUER#, unless by email)')
    .option('--oidc-groups-claim <CLAIM>', "the claim with the user's groups", nonEmpty)
    .option('--oidc-groups-prefix <TEXT>', 'put before groups')
    .option('--oidc-required-claim <K=V>', 'a claim that tokens must have (repeatable)', distinct(pair('K=V')))
    .optionsGroup('Protecting the hub:')
    .option(
      '--encryption-key-file <FILE>',
      'encrypt Secrets at rest: a base64 32-byte key a line, newest first',
      nonEmpty,
    )
    .option('--audit-log-path <FILE>', 'log each request there, without bodies', nonEmpty)
    .option('--audit-log-maxsize <MB>', 'start a new file at this size (default: 100)', wholeNumber(1))
    .option('--audit-log-maxbackup <N>', 'how many old files to keep (default: 5)', wholeNumber(0))
    .option('--max-requests-inflight <N>', 'shared fairly between top-level workspaces (default: 128)', wholeNumber(1))
    .option('--event-ttl <TIME>', 'how long an Event is kept after it was last seen (default: 1h)', lifetime)
    .option(
      '--allow-cluster-host <HOST[:PORT]>',
      "a host that a resource graph's kubeconfig may name (repeatable)",
      repeated(hostPattern),
    )

const isGiven = (flags: GuardFlags, prefix: string) => Object.keys(flags).some((name) => name.startsWith(prefix))

function oidcOf(flags: GuardFlags) {
  if (!isGiven(flags, 'oidc')) return undefined
  const { oidcIssuerUrl: issuerUrl, oidcClientId: clientId } = flags
  if (!issuerUrl || !clientId) throw new Error('the --oidc-* flags need both --oidc-issuer-url and --oidc-client-id')
  return {
    issuerUrl,
    clientId,
    caFile: flags.oidcCaFile,
    usernameClaim: flags.oidcUsernameClaim,
    usernamePrefix: flags.oidcUsernamePrefix,
    groupsClaim: flags.oidcGroupsClaim,
    groupsPrefix: flags.oidcGroupsPrefix,
    requiredClaims: Object.fromEntries(flags.oidcRequiredClaim ?? []),
  }
}

function auditLogOf(flags: GuardFlags) {
  if (!isGiven(flags, 'auditLog')) return undefined
  const { auditLogPath: path, auditLogMaxsize: megabytes, auditLogMaxbackup: backups } = flags
  if (!path) throw new Error('the --audit-log-* flags need --audit-log-path')
  return { path, maxBytes: megabytes && megabytes * 2 ** 20, backups }
}

/** Throws if a flag would have no effect without another. */
export function guardsOf(flags: GuardFlags): Guards {
  const seats = flags.maxRequestsInflight
  return {
    authentication: { tokenFile: flags.tokenAuthFile, clientCaFile: flags.clientCaFile, oidc: oidcOf(flags) },
    encryptionKeyFile: flags.encryptionKeyFile,
    auditLog: auditLogOf(flags),
    requestLimits: seats === undefined ? undefined : { seats },
    allowedClusterHosts: flags.allowClusterHost,
    eventTtlMs: flags.eventTtl,
  }
}
