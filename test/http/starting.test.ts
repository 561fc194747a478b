import { once } from 'node:events'
import { connect, type AddressInfo } from 'node:net'
import Fastify from 'fastify'
import { RequestMeter } from '../../src/http/request-meter.js'
import { requestHandler } from '../../src/http/requests.js'
import { errors } from '../../src/runtime/errors.js'
import { createLogger } from '../../src/runtime/log.js'
import t from '../support/tap.js'

t.test('a request that waits for the start is served only if its client is still there', async (t) => {
  const log = createLogger()
  const asked: string[] = []
  async function authenticate({ authorization }) {
    asked.push(authorization)
    throw errors.unauthorized()
  }
  const gate = { authenticator: { authenticate } } as never
  const requests = requestHandler({ gate, version: {}, log }, new AbortController().signal)
  const app = Fastify()
  requests.mount(app)
  await app.listen({ host: '127.0.0.1', port: 0 })
  t.teardown(() => app.close())

  async function send(who: string) {
    const socket = connect((app.server.address() as AddressInfo).port, '127.0.0.1').resume()
    socket.write(`DELETE /api/v1/namespaces/a HTTP/1.1\r\nhost: hub\r\nauthorization: ${who}\r\n\r\n`)
    const [, response] = await once(app.server, 'request')
    return { socket, closed: once(response, 'close') }
  }
  const [gone, patient] = [await send('gone'), await send('patient')]
  gone.socket.destroy()
  await gone.closed

  const meter = new RequestMeter([], log)
  requests.serve({ pages: {}, monitor: { requests: meter } } as never)
  await patient.closed
  patient.socket.destroy()
  t.same(asked, ['patient'])
  t.match(meter.readings().at(-1), {
    name: 'apiserver_current_inflight_requests',
    values: [{ value: 0 }, { value: 0 }],
  })
})
