import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Test } from 'tap'
import type { Controller, Queue } from '../../src/controllers/controller.js'
import { Crew } from '../../src/hub/crew.js'
import type { Registry } from '../../src/registry/registry.js'
import { createLogger } from '../../src/runtime/log.js'

const OBJECTS = 150_000

export async function standingBy(t: Test): Promise<void> {
  let starts = 0
  let queue: Queue<string>
  const see = (count: number) => {
    for (let index = 0; index < count; index++) queue.add('key')
  }
  const controller: Controller = {
    name: 'large',
    async start(context) {
      starts++
      queue = context.queue(async () => void t.fail('a queue ran'))
      await nextTurn()
      see(OBJECTS)
    },
  }
  const crew = new Crew([controller], {} as Registry, createLogger())
  t.teardown(() => crew.stop())
  const startsAfterAWhile = async () => {
    for (let turn = 0; turn < 10; turn++) await nextTurn()
    return starts
  }
  await crew.start()
  t.equal(await startsAfterAWhile(), 1)
  see(OBJECTS)
  t.equal(await startsAfterAWhile(), 1)
  see(OBJECTS)
  t.equal(await startsAfterAWhile(), 2, 'but changes still make it start afresh')
}
