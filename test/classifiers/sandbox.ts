import { pathToFileURL } from 'node:url'
import { nodeArguments } from '../support/node-program.js'
import { lua } from './support.js'

// Under `npm test` these cases try the built package, which must find its worker too.
const module = pathToFileURL(nodeArguments('src/runtime/lua/sandbox').at(-1)).href
const { runInSandbox } = await import(module)

const run = (body, objects = []) =>
  runInSandbox({
    groups: [{ field: 'selector', objects: objects.map((it) => JSON.stringify(it)) }],
    script: { source: lua(body), field: 'script', gives: 'value' },
  })

const MODULES =
  'local json, strings, runes, sprig = require "json", require "strings", require "runes", require "sprig"'

const RESULTS = {
  'base64Decode(base64Encode("é"))': 'é',
  'select(2, base64Decode("!"))': 'illegal base64 data',
  'getLabel({metadata = {labels = {a = "b"}}}, "a"), getLabel({}, "a") == nil': ['b', true],
  'unpack({1, 2}), table.getn({1}), os.date("!%Y", 0)': [1, 1, '1970'],
  'json.decode((json.encode({a = {1, 2.5}})))': { a: [1, 2.5] },
  'json.fromYAML((json.toYAML({a = "no"})))': { a: 'no' },
  'strings.Cut("a=b=c", "=")': ['a', 'b=c', true],
  'strings.SplitN("a,b,c", ",", 2), strings.SplitAfter("a,b", ",")': [
    ['a', 'b,c'],
    ['a,', 'b'],
  ],
  'strings.Index("éa", "a"), strings.LastIndexAny("éaba", "ax"), strings.IndexRune("a", 98)': [2, 4, -1],
  'strings.Replace("aaa", "a", "$&", 2), strings.Trim("--a-b-", "-"), strings.Title("éa b_c")': [
    '$&$&a',
    'a-b',
    'Éa B_c',
  ],
  'strings.FieldsFunc(" a  é", runes.isspace)': ['a', 'é'],
  'strings.TrimFunc("1aé2", runes.isdigit), strings.TrimFunc("12", runes.isdigit)': ['aé', ''],
  'strings.IndexFunc("é1a2", runes.isdigit), strings.LastIndexFunc("é1a2", runes.isdigit)': [2, 4],
  'strings.Map(runes.toupper, "éß"), strings.ContainsFunc("a", runes.isupper)': ['Éß', false],
  'runes.runecount("é😀"), runes.runeat("éa", 3), runes.runeindex("éa", 97), runes.runerange("héllo", 2, 4)': [
    2,
    97,
    2,
    'él',
  ],
  'runes.bytestorune(runes.stringtobytes("é")), runes.isvalidutf8("\\255"), runes.runestring(97, -1)': [
    233,
    false,
    'a\ufffd',
  ],
  'sprig.semverCompare(">= 1.2, < 2 || ^3", "3.1.0"), (sprig.semverCompare("~1.2", "1.3.0"))': [true, false],
  'sprig.regexFindAll("\\\\d+", "a1b22", -1), (sprig.regexSplit(",+", "a,,b,", -1))': [
    ['1', '22'],
    ['a', 'b', ''],
  ],
  'sprig.regexReplaceAll("(a)(?P<rest>b)", "xab", "${rest}$1$$$9")': 'xba$',
  'sprig.regexMatch("(a+)+$", ("a"):rep(100) .. "!")': false,
  'sprig.coalesce("", {}, "x"), sprig.all({1, ""}), sprig.trunc(-2, "abc"), sprig.dir("a/b/../c")': [
    'x',
    false,
    'bc',
    'a',
  ],
}

export const sandboxCases = {
  async 'scripts have the helpers and modules that Sveltos gives them'(t) {
    for (const [expression, expected] of Object.entries(RESULTS)) {
      const { result, failure } = await run(`${MODULES} return {${expression}}`)
      t.strictSame(failure ?? (result.length === 1 ? result[0] : result), expected, expression)
    }
    const object = { metadata: { name: 'é' }, list: [1, null, [2.5]], gone: null }
    t.strictSame((await run('return resources', [object])).result, [{ metadata: { name: 'é' }, list: [1, [2.5]] }])
  },

  async 'a script has no files, processes or loaders, and leaves nothing for the next'(t) {
    const reaches = ['io.open', 'os.execute', 'os.getenv', 'os.exit', 'os.remove', 'debug.getinfo', 'package.loadlib']
    for (const call of [...reaches, 'load("")', 'dofile()', 'require("socket")', 'require("os").execute']) {
      t.match((await run(`local _ = ${call}`)).failure, /^script: line 1: .* is not available to classifiers$/, call)
    }
    await run('string.left, left, require("json").left = 1, 1, 1')
    t.strictSame(await run('return string.left or left or rawget(require("json"), "left") or "clean"'), {
      result: 'clean',
    })
  },

  async 'limits hold against scripts that catch errors, and the sandbox works afterwards'(t) {
    for (const [body, failure] of [
      ['while true do pcall(function() while true do end end) end', /limit of 1 s/],
      ['return #("x"):rep(65 * 2^20)', /limit of 64 MiB/],
      ['local loop = {} loop.loop = loop return loop', /contains itself/],
      ['local big = ("x"):rep(2^20) return {big, big, big, big}', /limit of 3 MiB/],
    ]) {
      t.match(await run(body), { failure }, body)
    }
    t.strictSame(await run('return 1'), { result: 1 })
  },
}
