/** Moves JSON values, and bytes, on and off a Lua stack. wasmoon's own conversion is slower, and fails on null. */
import { isUtf8 } from 'node:buffer'
import { LuaType } from 'wasmoon'
import { setOwn, type JsonObject } from '../json.js'
import { limits } from '../limits.js'

/** The C functions of the compiled module that are used here. `L` is a Lua state, and `at` a place on its stack. */
export interface LuaModule {
  HEAPU8: Uint8Array
  _malloc(bytes: number): number
  _free(pointer: number): void
  _lua_checkstack(L: number, slots: number): number
  _lua_gettop(L: number): number
  _lua_settop(L: number, at: number): void
  _lua_type(L: number, at: number): LuaType
  _lua_toboolean(L: number, at: number): number
  _lua_tonumberx(L: number, at: number, unused: 0): number
  _lua_tolstring(L: number, at: number, lengthPointer: number): number
  _lua_next(L: number, at: number): number
  _lua_pushnil(L: number): void
  _lua_pushboolean(L: number, value: number): void
  _lua_pushinteger(L: number, value: bigint): void
  _lua_pushnumber(L: number, value: number): void
  _lua_pushlstring(L: number, pointer: number, length: number): number
  _lua_createtable(L: number, items: number, fields: number): void
  _lua_rawset(L: number, at: number): void
}

const SLOTS_PER_LEVEL = 4

export class Stack {
  #scratch = { pointer: 0, size: 0 }
  #view = Buffer.alloc(0)
  #room = 0

  constructor(private readonly lua: LuaModule) {
    this.#reserve(1024)
  }

  /** Nulls vanish, from lists too, so that a list has no holes. Raises a Lua error when memory runs out. */
  push(L: number, value: unknown): void {
    const { lua } = this
    if (typeof value === 'string' || value instanceof Buffer) return this.#pushString(L, value)
    if (typeof value === 'boolean') return lua._lua_pushboolean(L, Number(value))
    if (Number.isSafeInteger(value)) return lua._lua_pushinteger(L, BigInt(value as number))
    if (typeof value === 'number') return lua._lua_pushnumber(L, value)
    if (typeof value !== 'object' || value === null) return lua._lua_pushnil(L)
    if (!lua._lua_checkstack(L, SLOTS_PER_LEVEL)) throw new Error('not enough memory')
    const isList = Array.isArray(value)
    const entries = isList
      ? value.filter((item) => item !== null).map((it: unknown, i) => [i + 1, it])
      : Object.entries(value)
    lua._lua_createtable(L, isList ? entries.length : 0, isList ? 0 : entries.length)
    for (const [key, member] of entries) {
      this.push(L, key)
      this.push(L, member)
      lua._lua_rawset(L, -3)
    }
  }

  /** A string that is not UTF-8 comes as a Buffer, and an empty table as a list. Throws where JSON has no form. */
  read(L: number, at: number): unknown {
    // A small table can mention one large string many times.
    this.#room = limits.requestBodyBytes
    return this.#read(L, at, 0)
  }

  #read(L: number, at: number, depth: number): unknown {
    const { lua } = this
    const type = lua._lua_type(L, at)
    this.#spend(2)
    if (type === LuaType.Nil) return undefined
    if (type === LuaType.Boolean) return lua._lua_toboolean(L, at) !== 0
    if (type === LuaType.Number) return lua._lua_tonumberx(L, at, 0)
    if (type === LuaType.Table) return this.#readTable(L, at, depth)
    if (type !== LuaType.String) throw new Error('only nil, booleans, numbers, strings and tables can be passed on')
    const start = lua._lua_tolstring(L, at, this.#scratch.pointer)
    const bytes = this.#memory.subarray(start, start + this.#memory.readUInt32LE(this.#scratch.pointer))
    this.#spend(bytes.length)
    return isUtf8(bytes) ? bytes.toString() : Buffer.from(bytes)
  }

  #readTable(L: number, at: number, depth: number): unknown {
    const { lua } = this
    if (depth >= limits.nestingLevels || !lua._lua_checkstack(L, SLOTS_PER_LEVEL)) {
      throw new Error(`a table contains itself, or is nested beyond the limit of ${limits.nestingLevels} levels`)
    }
    const entries = new Map<unknown, unknown>()
    const key = lua._lua_gettop(L) + 1
    for (lua._lua_pushnil(L); lua._lua_next(L, at); lua._lua_settop(L, key)) {
      entries.set(this.#read(L, key, depth + 1), this.#read(L, key + 1, depth + 1))
    }
    const items = Array.from(entries, (_, i) => entries.get(i + 1))
    if (!items.includes(undefined)) return items
    const object: JsonObject = {}
    for (const [name, member] of entries) {
      if (typeof name !== 'string')
        throw new Error('a table must be a list without holes, or have only strings as keys')
      setOwn(object, name, member)
    }
    return object
  }

  #spend(bytes: number): void {
    this.#room -= bytes
    if (this.#room < 0) throw new Error(`a value exceeds the limit of ${limits.requestBodyBytes / 2 ** 20} MiB`)
  }

  #pushString(L: number, value: string | Buffer): void {
    const pointer = this.#reserve(Buffer.byteLength(value))
    const length = typeof value === 'string' ? this.#memory.write(value, pointer) : value.copy(this.#memory, pointer)
    this.lua._lua_pushlstring(L, pointer, length)
  }

  #reserve(size: number): number {
    if (size > this.#scratch.size) {
      this.lua._free(this.#scratch.pointer)
      this.#scratch = { pointer: this.lua._malloc(size), size }
    }
    return this.#scratch.pointer
  }

  /** A view of the module's memory is emptied when that grows. */
  get #memory(): Buffer {
    if (this.#view.length === 0) this.#view = Buffer.from(this.lua.HEAPU8.buffer as ArrayBuffer)
    return this.#view
  }
}
