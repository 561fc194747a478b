import type { Test } from 'tap'
import { cellplaneFor, failure } from '../support/cli.js'
import { scratchDir } from '../support/process.js'

export async function commandCases(t: Test, url: string): Promise<void> {
  const { attempt } = cellplaneFor(undefined)
  const serve = (...flags: string[]) =>
    attempt(['serve', '--data-dir', scratchDir(), '--listen', '127.0.0.1:0', ...flags])
  t.match(await serve('--etcd', 'etcd:2379'), { code: 1, stderr: /Expected URLs with no path/ })
  t.match(await serve('--etcd', url, '--etcd-prefix', '/a@b'), { code: 1, stderr: /Expected letters/ })
  t.strictSame(await serve('--etcd-prefix', '/a'), failure('the --etcd-* flags need --etcd'))
  t.strictSame(await serve('--peer-url', 'https://127.0.0.1:6443'), failure('--peer-url needs --etcd'))
  t.strictSame(
    await serve('--etcd', url, '--etcd-key-file', 'key'),
    failure('--etcd-cert-file and --etcd-key-file need each other'),
  )
  t.strictSame(
    await serve('--etcd', url, '--etcd-ca-file', 'ca'),
    failure(`${url} would be reached without TLS; use https for every member`),
  )
}
