import { X509Certificate } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { messageOf } from '../runtime/errors.js'
import type { Logger } from '../runtime/log.js'
import type { TokenSource } from './authenticate.js'
import { parseTokenFile } from './tokens/file.js'
import type { OidcOptions } from './tokens/oidc.js'

/** Whom the hub believes about who a user is, besides itself. The files are read once, at the start. */
export interface AuthenticationOptions {
  tokenFile?: string
  clientCaFile?: string
  oidc?: OidcOptions
}

async function load<T>(what: string, path: string | undefined, parse: (text: string) => T): Promise<T | undefined> {
  if (path === undefined) return undefined
  try {
    return parse(await readFile(path, 'utf8'))
  } catch (error) {
    throw new Error(`cannot use the ${what} ${path}: ${messageOf(error)}`, { cause: error })
  }
}

function parseCertificates(text: string): string {
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)
  if (!blocks) throw new Error('it holds no PEM certificate')
  return blocks.map((block) => new X509Certificate(block).toString()).join('')
}

async function oidcSource(options: OidcOptions, log: Logger): Promise<TokenSource> {
  if (!/^https:\/\/[^\s?#@]+$/.test(options.issuerUrl) || !URL.canParse(options.issuerUrl)) {
    throw new Error('the OIDC issuer must be an https URL without a user, query or fragment')
  }
  if (!options.clientId) throw new Error('an OIDC issuer needs a client ID')
  const ca = await load('OIDC CA file', options.caFile, parseCertificates)
  const { OidcTokens } = await import('./tokens/oidc.js')
  return new OidcTokens(options, ca, log)
}

/** Throws an Error that says which option is at fault. */
export async function loadAuthentication({ tokenFile, clientCaFile, oidc }: AuthenticationOptions, log: Logger) {
  const sources = [await load('token file', tokenFile, parseTokenFile), oidc && (await oidcSource(oidc, log))]
  return {
    sources: sources.filter((source) => source !== undefined),
    clientCa: await load('client CA file', clientCaFile, parseCertificates),
  }
}
