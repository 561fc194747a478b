/** The flags that put the store in etcd. */
import { InvalidArgumentError } from 'commander'
import { DEFAULT_PREFIX, type EtcdOptions } from '../storage/etcd/options.js'
import type { CliCommand } from './cli-command.js'
import { nonEmpty } from './flags.js'

export interface StoreFlags {
  etcd?: string[]
  etcdPrefix?: string
  etcdCaFile?: string
  etcdCertFile?: string
  etcdKeyFile?: string
  etcdKeepHistory?: boolean
}

function memberUrls(text: string, earlier: string[] = []): string[] {
  const urls = text.split(',').map((part) => {
    const url = URL.canParse(part) ? new URL(part) : undefined
    if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin
    throw new InvalidArgumentError('Expected URLs with no path, such as https://etcd-1:2379,https://etcd-2:2379.')
  })
  return [...earlier, ...urls]
}

function prefix(text: string): string {
  if (/^[\w./-]*\w\/?$/.test(text)) return text.replace(/\/$/, '')
  throw new InvalidArgumentError('Expected letters, digits and . _ - /, such as /cellplane/staging.')
}

export const withStoreOptions = (command: CliCommand): CliCommand =>
  command
    .optionsGroup('Storing in etcd:')
    .option('--etcd <URL,...>', 'keep the store in the etcd with these members, not in the data folder', memberUrls)
    .option('--etcd-prefix <PREFIX>', `what its keys begin with (default: ${DEFAULT_PREFIX})`, prefix)
    .option('--etcd-ca-file <FILE>', "the CA of the members' certificates (default: the system's)", nonEmpty)
    .option('--etcd-cert-file <FILE>', 'a client certificate; needs --etcd-key-file', nonEmpty)
    .option('--etcd-key-file <FILE>', 'its private key', nonEmpty)
    .option('--etcd-keep-history', 'leave compaction to etcd itself, or to another of its users')

/** Throws if a flag would have no effect without another. */
export function storeOptionsOf(flags: StoreFlags): { etcd?: EtcdOptions } {
  const { etcd: urls, etcdCaFile: caFile, etcdCertFile: certFile, etcdKeyFile: keyFile } = flags
  if (!urls) {
    if (Object.keys(flags).some((name) => /^etcd./.test(name))) throw new Error('the --etcd-* flags need --etcd')
    return {}
  }
  if (!certFile !== !keyFile) throw new Error('--etcd-cert-file and --etcd-key-file need each other')
  const plain = urls.filter((url) => url.startsWith('http:'))
  if (plain.length > 0 && (caFile || certFile || plain.length < urls.length)) {
    throw new Error(`${plain[0]} would be reached without TLS; use https for every member`)
  }
  return { etcd: { urls, prefix: flags.etcdPrefix, caFile, certFile, keyFile, keepsHistory: flags.etcdKeepHistory } }
}
