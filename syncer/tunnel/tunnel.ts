import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { addAbortSignal } from 'node:stream'
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { LINE_CHECK_MS, TUNNEL_PROTOCOL, type Call } from '../../apis/cellplane/tunnel.js'
import { Backoff, pause } from '../../src/runtime/backoff.js'
import { hasCode } from '../../src/runtime/client.js'
import { errors } from '../../src/runtime/errors.js'
import { limits } from '../../src/runtime/limits.js'
import { ask } from '../../src/runtime/relay.js'
import { routeUpgrades, sendFailure, untilClosed } from '../../src/runtime/upgrades.js'
import type { SideJob, SideJobContext } from '../side-job.js'
import { refusal } from './admit.js'
import { failureOf, serveCall } from './serve.js'

const MOST_CALLS = 1000

/** Takes the hub's calls while it is switched on. It listens on no port: each call is a connection that it opens. */
export class Tunnel implements SideJob {
  readonly #calls = new Set<AbortController>()
  #line?: AbortController
  #listening?: Promise<void>
  #stopped = false

  constructor(private readonly around: SideJobContext) {}

  /** Calls are judged by the orders, so they wait for those. */
  revisit(): void {
    this.#switch(this.around.target().hasTunnel && this.around.knowsOrders())
  }

  noteTarget(): void {
    this.revisit()
  }

  /** Switching it off ends the calls that are under way. */
  #switch(isOn: boolean): void {
    if (this.#stopped || isOn === (this.#line !== undefined)) return
    for (const open of [this.#line, ...this.#calls]) open?.abort()
    this.#line = isOn ? new AbortController() : undefined
    if (this.#line) this.#listening = this.#listen(this.#line.signal)
  }

  async stop(): Promise<void> {
    this.#switch(false)
    this.#stopped = true
    await this.#listening
  }

  async #listen(signal: AbortSignal): Promise<void> {
    const { hub, timings, troubles } = this.around
    const backoff = new Backoff(timings.firstRetryMs, timings.maxRetryMs)
    const note = (error?: unknown) => signal.aborted || troubles.note('waiting for calls', error)
    while (!signal.aborted) {
      const began = performance.now()
      try {
        const options = { signal, timeoutMs: 3 * LINE_CHECK_MS, onOpen: note }
        for await (const { type, object } of hub.client.watch<Call>(syncerPaths.calls, options)) {
          if (type === 'ADDED' && !signal.aborted) void this.#answer(object)
        }
      } catch (error) {
        note(error)
      }
      if (performance.now() - began >= timings.soundMs) backoff.reset()
      await pause(backoff.next(), signal)
    }
  }

  async #answer({ id }: Call): Promise<void> {
    const { hub, troubles } = this.around
    const call = new AbortController()
    const { signal } = call
    this.#calls.add(call)
    try {
      const path = `${syncerPaths.answers}?call=${encodeURIComponent(id)}`
      const headers = { connection: 'Upgrade', upgrade: TUNNEL_PROTOCOL }
      const { socket } = await ask(hub.client.connection, { method: 'GET', path, headers, signal })
      if (!socket) throw new Error('the connection to the hub was not upgraded')
      troubles.note('answering calls')
      const options = { maxHeaderSize: 2 * limits.requestHeadBytes }
      const server = createServer(options, (request, response) => void this.#serve(request, response, signal))
      routeUpgrades(server)
      server.emit('connection', addAbortSignal(signal, socket))
      await untilClosed(socket)
    } catch (error) {
      // The caller has left.
      if (!signal.aborted && !hasCode(error, 404)) troubles.note('answering calls', error)
    } finally {
      this.#calls.delete(call)
      call.abort()
    }
  }

  async #serve(request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    try {
      if (this.around.refusesCalls) throw refusal("the cluster's owner runs its syncer with --no-tunnel")
      if (this.#calls.size > MOST_CALLS) throw errors.tooManyRequests(`at most ${MOST_CALLS} streams may be open`)
      await serveCall({ ...this.around, isPaused: this.around.custody.isPaused }, request, response, signal)
    } catch (error) {
      if (response.headersSent) response.destroy()
      else sendFailure(response, failureOf(error))
    }
  }
}
