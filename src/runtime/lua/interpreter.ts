import { createContext, Script } from 'node:vm'
import { LuaFactory, LuaGlobal, LuaReturn, LuaType, type LuaWasm } from 'wasmoon'
import { messageOf } from '../errors.js'
import { limits } from '../limits.js'
import type { HostFunction } from './library/arguments.js'
import { library } from './library/index.js'
import { PRELUDE } from './prelude.js'
import { Stack, type LuaModule } from './stack.js'

interface Call {
  source: string
  /** The argument of the script's `evaluate`, which is also set as this global. */
  input: unknown
  global: string
}

/** A script has failed. Its message may quote the input. */
export class LuaError extends Error {}

export class LimitError extends Error {}

/** Unlike a hook in Lua, a timeout of `vm` also ends a loop around pcall, or inside a pattern match. */
const timed = { script: new Script('run()'), context: createContext() }

/** Runs scripts in WebAssembly, each call with globals of its own. It blocks, and so belongs in the worker. */
export class Interpreter {
  /** It was stopped midway, and must not be used again. */
  isBroken = false
  readonly #stack: Stack
  readonly #host: number
  #state?: LuaGlobal
  #call?: Call
  #result: unknown
  readonly #functions = new Map<unknown, HostFunction>([
    ...library,
    ['names', () => [[...library.keys()]]],
    ['input', () => [this.#call]],
    ['output', ([result]) => [void (this.#result = result)]],
  ])

  static async start(): Promise<Interpreter> {
    return new Interpreter(await new LuaFactory().getLuaModule())
  }

  private constructor(private readonly lua: LuaWasm) {
    this.#stack = new Stack(lua.module as unknown as LuaModule)
    this.#host = lua.module.addFunction((L: number) => this.#serve(L), 'ii')
  }

  /** What the script's `evaluate` returns. */
  evaluate(call: Call): unknown {
    const { lua } = this
    const L = (this.#state ??= this.#open()).address
    this.#call = call
    lua.lua_settop(L, 1)
    lua.lua_pushvalue(L, 1)
    // Handing over the input is not the script's time.
    this.#callTop(L, limits.classificationMs)
    this.#callTop(L, limits.luaCallMs)
    return this.#result
  }

  /** Replaces the function on top of the stack with its result. */
  #callTop(L: number, ms: number): void {
    const { lua } = this
    const outcome = this.#inTime(ms, (): LuaReturn => lua.lua_pcallk(L, 0, 1, 0, 0, null))
    if (outcome === LuaReturn.Ok) return
    if (outcome === LuaReturn.ErrorMem) throw new LimitError(`it exceeds the limit of ${limits.luaBytes / 2 ** 20} MiB`)
    const isText = lua.lua_type(L, -1) === LuaType.String
    throw new LuaError(isText ? lua.lua_tolstring(L, -1, null) : 'script: it raised an error that is not a string')
  }

  /** Forgets all that the calls so far have left behind. This runs their finalizers, and so may fail as a call does. */
  reset(): void {
    const state = this.#state
    this.#state = this.#call = this.#result = undefined
    if (state && !this.isBroken) this.#inTime(limits.luaCallMs, () => state.close())
  }

  /** Leaves the function that prepares a call at the bottom of the stack. */
  #open(): LuaGlobal {
    const { lua } = this
    const state = new LuaGlobal(lua, true)
    const L = state.address
    lua.luaopen_base(L)
    for (const name of ['coroutine', 'math', 'os', 'string', 'table', 'utf8'] as const) {
      lua[`luaopen_${name}`](L)
      lua.lua_setglobal(L, name)
    }
    lua.lua_settop(L, 0)
    state.loadString(PRELUDE, '=prelude')
    lua.lua_pushcclosure(L, this.#host, 0)
    state.assertOk(lua.lua_pcallk(L, 1, 1, 0, 0, null))
    state.setMemoryMax(limits.luaBytes)
    return state
  }

  #inTime<T>(ms: number, run: () => T): T {
    try {
      return timed.script.runInContext(Object.assign(timed.context, { run }), { timeout: ms }) as T
    } catch (error) {
      this.isBroken = true
      const isLate = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
      throw new LimitError(isLate ? `it exceeds the limit of ${ms / 1000} s` : 'it is nested too deeply')
    }
  }

  #serve(L: number): number {
    let results: unknown[]
    try {
      const [name, ...args] = Array.from({ length: this.lua.lua_gettop(L) }, (_, i) => this.#stack.read(L, i + 1))
      results = [true, ...(this.#functions.get(name)?.(args) ?? [])]
    } catch (error) {
      results = [false, messageOf(error)]
    }
    // Outside the try: Lua raises its own errors as exceptions, which must pass.
    this.lua.lua_settop(L, 0)
    for (const result of results) this.#stack.push(L, result)
    return results.length
  }
}
