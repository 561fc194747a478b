import { loggerFor } from '../../src/runtime/command-line/log-flags.js'
import { Histogram } from '../../src/runtime/metrics/metric.js'
import { scrape } from '../../src/runtime/metrics/scrape.js'
import { proxyFromEnvironment } from '../../src/runtime/proxy/choose.js'
import { WorkQueue } from '../../src/runtime/work-queue.js'
import { eventually } from '../support/eventually.js'
import { parseMetrics } from '../support/metrics.js'
import t from '../support/tap.js'

function logged(logLevel, logFormat, isTTY = false) {
  const lines = []
  const log = loggerFor({ logLevel, logFormat }, { write: (line) => lines.push(line), isTTY })
  log.debug?.('quiet')
  log.info('plain')
  log.warn('a\nb', { error: new Error('\x1b[2J"\u009b'), count: 2, absent: undefined, level: 'forged' })
  return lines
}

t.test('a log entry is one line, in each format', async (t) => {
  t.strictSame(
    ['debug', 'info', 'warn', 'error'].map((level) => logged(level, 'text').length),
    [3, 2, 1, 0],
  )
  const plain = String.raw`WARN a\u000ab error="\u001b[2J\"\u009b" count=2 level=forged`
  t.equal(logged('warn', 'text')[0].replace(/^\S+Z /, ''), `${plain}\n`)

  const [json] = logged('warn', 'json', true)
  const { time, ...entry } = JSON.parse(json)
  t.strictSame(entry, { level: 'WARN', msg: 'a\nb', error: '\x1b[2J"\u009b', count: 2 })
  t.ok(Date.parse(time))
  t.notMatch(json.trimEnd(), /\p{Cc}/u)

  t.intercept(process, 'env', { value: {} })
  t.match(logged('warn', 'text', true)[0], '\x1b[33mWARN')
  t.notMatch(logged('warn', 'text', true)[0], '\x1b[2J')
  process.env.NO_COLOR = '1'
  t.notMatch(logged('warn', 'text', true)[0], '\x1b')
})

t.test("a histogram's buckets include their bound, and all below it", async (t) => {
  const histogram = new Histogram([1, 2])
  for (const value of [0, 1, 2, 5]) histogram.observe(value)
  t.strictSame(
    histogram.samples('h').map(({ metricName, labels, value }) => `${metricName}${labels.le ?? ''} ${value}`),
    ['h_bucket1 2', 'h_bucket2 3', 'h_bucket+Inf 4', 'h_sum 8', 'h_count 4'],
  )
})

t.test("a queue's depth is what waits", async (t) => {
  const read = async (name) => parseMetrics((await scrape([])).text)(name, { name: 'test' })
  let fail
  const held = new Promise<void>((_, reject) => (fail = reject))
  const queue = new WorkQueue(() => held, { name: 'test', concurrency: 1, firstRetryMs: 60_000, onError() {} })
  for (const key of 'abcc') queue.add(key)
  await eventually('one key runs', async () => (await read('workqueue_depth')) === 2)
  t.equal(await read('workqueue_adds_total'), 4)
  fail(new Error('no'))
  await eventually('all have failed', async () => (await read('workqueue_retries_total')) === 3)
  await queue.stop()
  t.strictSame([await read('workqueue_depth'), await read('workqueue_work_duration_seconds_count')], [0, 3])
})

t.test('HTTPS_PROXY and NO_PROXY choose the way', async (t) => {
  const choose = (server, env) => proxyFromEnvironment(env)(`https://${server}/path`)?.href
  for (const [NO_PROXY, direct, proxied] of [
    ['', 'localhost 127.0.0.2:1 [::1]', 'hub.test 192.0.2.1 [2001:db8::1]'],
    ['*', 'hub.test 192.0.2.1', ''],
    ['other.test, Hub.Test', 'hub.test a.hub.test:6443', 'myhub.test hub.test.org'],
    ['.hub.test,*.b.test', 'a.hub.test a.b.test', 'hub.test b.test'],
    ['a.test:6443,b.test:443', 'a.test:6443 b.test', 'a.test b.test:6443'],
    ['192.0.2.0/25,2001:db8::/64', '192.0.2.9 [2001:db8::1]', '192.0.2.200 [2001:db8:1::1] hub.test'],
    ['192.0.2.1,[2001:db8::1]:443', '192.0.2.1:1 [2001:db8::1]', '192.0.2.10 [2001:db8::1]:1'],
    ['2.1,192.0.2.1/99,192.0.2.1/,:,[]', '', '192.0.2.1 hub.test'],
  ]) {
    const env = { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY }
    const among = `${direct} ${proxied}`.trim().split(' ')
    t.equal(among.filter((server) => choose(server, env) === 'http://proxy.test:3128/').join(' '), proxied, NO_PROXY)
  }
  t.equal(choose('hub.test', {}), undefined)
  t.equal(choose('hub.test', { https_proxy: 'https://proxy.test', no_proxy: 'other.test' }), 'https://proxy.test/')
  t.throws(() => choose('hub.test', { HTTPS_PROXY: 'socks5://u:secret@proxy.test' }), /^HTTPS_PROXY is not(?!.*secret)/)
})
