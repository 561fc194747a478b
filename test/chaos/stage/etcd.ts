import { freePort, scratchDir, startProcess } from '../../support/process.js'
import { toolPath } from '../../support/tools.js'

const loopbackUrl = async () => `http://127.0.0.1:${await freePort()}`

/** Three members with etcd's default timers. After `kill`, `start` brings one back on its own folder. */
export async function startEtcdMembers() {
  const program = await toolPath('etcd')
  const env = { ETCD_UNSUPPORTED_ARCH: process.arch === 'x64' ? undefined : process.arch }
  const plans = await Promise.all(
    ['one', 'two', 'three'].map(async (name) => ({ name, url: await loopbackUrl(), peerUrl: await loopbackUrl() })),
  )

  async function member({ name, url, peerUrl }: (typeof plans)[number]) {
    const flags = [
      ...['--name', name, '--data-dir', scratchDir('etcd')],
      ...['--listen-client-urls', url, '--advertise-client-urls', url],
      ...['--listen-peer-urls', peerUrl, '--initial-advertise-peer-urls', peerUrl],
      ...['--initial-cluster', plans.map((plan) => `${plan.name}=${plan.peerUrl}`).join()],
    ]
    let child
    async function start() {
      child = startProcess(program, flags, { env })
      await child.until(`etcd ${name} is healthy`, async () => (await fetch(`${url}/health`)).ok)
    }
    await start()
    return { url, start, kill: () => child.kill() }
  }
  return Promise.all(plans.map(member))
}
