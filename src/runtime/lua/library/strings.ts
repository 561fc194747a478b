/** After Go's package of that name: offsets are in bytes, and start at 0. */
import { fail, one, several, TEXTS } from './arguments.js'
import { textOfRune } from './runes.js'

/** Into at most `most` parts, unless that is negative. */
function split(text: string, separator: string, most = -1): string[] {
  const parts = separator ? text.split(separator) : [...text]
  if (most < 0 || parts.length <= most) return parts
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)]
}

const replace = (text: string, old: string, next: string, most: number) =>
  (old ? split(text, old, most < 0 ? -1 : most + 1) : fail('the text to replace is empty')).join(next)

function trim(text: string, cutset: string, ends: { left?: true; right?: true }): string {
  const characters = [...text]
  const stays = (character: string) => !cutset.includes(character)
  if (!characters.some(stays)) return ''
  const [first, last] = [characters.findIndex(stays), characters.findLastIndex(stays)]
  return characters.slice(ends.left && first, ends.right && last + 1).join('')
}

const withoutPrefix = (text: string, prefix: string) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)
const withoutSuffix = (text: string, suffix: string) =>
  text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text

const splitAfter = (text: string, separator: string, most = -1) =>
  split(text, separator, most).map((part, i, { length }) => (i < length - 1 ? part + separator : part))

function offsetOf(text: string, find: (characters: string[]) => number): number {
  const characters = [...text]
  const at = find(characters)
  return at < 0 ? -1 : Buffer.byteLength(characters.slice(0, at).join(''))
}

export const strings = {
  Compare: one(['bytes', 'bytes'], (a, b) => a.compare(b)),
  Contains: one(TEXTS, (text, part) => text.includes(part)),
  ContainsAny: one(TEXTS, (text, any) => [...any].some((character) => text.includes(character))),
  ContainsRune: one(['text', 'integer'], (text, rune) => text.includes(textOfRune(rune))),
  Count: one(TEXTS, (text, part) => split(text, part).length + (part ? -1 : 1)),
  Cut: several(TEXTS, (text, separator) => {
    const at = text.indexOf(separator)
    return at < 0 ? [text, '', false] : [text.slice(0, at), text.slice(at + separator.length), true]
  }),
  CutPrefix: several(TEXTS, (text, prefix) => [withoutPrefix(text, prefix), text.startsWith(prefix)]),
  CutSuffix: several(TEXTS, (text, suffix) => [withoutSuffix(text, suffix), text.endsWith(suffix)]),
  EqualFold: one(TEXTS, (a, b) => a.toLowerCase() === b.toLowerCase()),
  Fields: one(['text'], (text) => text.split(/\s+/).filter(Boolean)),
  HasPrefix: one(TEXTS, (text, prefix) => text.startsWith(prefix)),
  HasSuffix: one(TEXTS, (text, suffix) => text.endsWith(suffix)),
  Index: one(['bytes', 'bytes'], (text, part) => text.indexOf(part)),
  IndexAny: one(TEXTS, (text, any) => offsetOf(text, (all) => all.findIndex((it) => any.includes(it)))),
  IndexByte: one(['bytes', 'integer'], (text, byte) => text.indexOf(byte)),
  IndexRune: one(['bytes', 'integer'], (text, rune) => text.indexOf(textOfRune(rune))),
  Join: one(['list', 'text'], (items, separator) => items.filter((it) => typeof it === 'string').join(separator)),
  LastIndex: one(['bytes', 'bytes'], (text, part) => text.lastIndexOf(part)),
  LastIndexAny: one(TEXTS, (text, any) => offsetOf(text, (all) => all.findLastIndex((it) => any.includes(it)))),
  LastIndexByte: one(['bytes', 'integer'], (text, byte) => text.lastIndexOf(byte)),
  Repeat: one(['text', 'integer'], (text, times) => text.repeat(times)),
  Replace: one([...TEXTS, 'text', 'integer'], replace),
  ReplaceAll: one([...TEXTS, 'text'], (text, old, next) => replace(text, old, next, -1)),
  Split: one(TEXTS, split),
  SplitAfter: one(TEXTS, splitAfter),
  SplitAfterN: one([...TEXTS, 'integer'], (text, separator, most) => (most ? splitAfter(text, separator, most) : null)),
  SplitN: one([...TEXTS, 'integer'], (text, separator, most) => (most ? split(text, separator, most) : null)),
  Title: one(['text'], (text) => text.replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (first) => first.toUpperCase())),
  ToLower: one(['text'], (text) => text.toLowerCase()),
  ToTitle: one(['text'], (text) => text.toUpperCase()),
  ToUpper: one(['text'], (text) => text.toUpperCase()),
  Trim: one(TEXTS, (text, cutset) => trim(text, cutset, { left: true, right: true })),
  TrimLeft: one(TEXTS, (text, cutset) => trim(text, cutset, { left: true })),
  TrimPrefix: one(TEXTS, withoutPrefix),
  TrimRight: one(TEXTS, (text, cutset) => trim(text, cutset, { right: true })),
  TrimSpace: one(['text'], (text) => text.trim()),
  TrimSuffix: one(TEXTS, withoutSuffix),
}

/** The members that take a function of the script, which only Lua can call. `strings` is the module. */
export const STRINGS_IN_LUA = `
local function find(text, test, wanted)
  local first, last, after
  for at, rune in utf8.codes(text) do
    if (not test(rune)) ~= wanted then first, last, after = first or at, at, at + #utf8.char(rune) end
  end
  return first, last, after
end
function strings.ContainsFunc(text, test) return find(text, test, true) ~= nil end
function strings.IndexFunc(text, test) return (find(text, test, true) or 0) - 1 end
function strings.LastIndexFunc(text, test) return (select(2, find(text, test, true)) or 0) - 1 end
function strings.TrimLeftFunc(text, test) return text:sub(find(text, test, false) or #text + 1) end
function strings.TrimRightFunc(text, test) return text:sub(1, (select(3, find(text, test, false)) or 1) - 1) end
function strings.TrimFunc(text, test) return strings.TrimRightFunc(strings.TrimLeftFunc(text, test), test) end
function strings.Map(change, text)
  return (text:gsub(utf8.charpattern, function(character)
    local rune = change(utf8.codepoint(character))
    return rune < 0 and '' or utf8.char(rune)
  end))
end
function strings.FieldsFunc(text, test)
  local fields, start = {}, nil
  for at, rune in utf8.codes(text) do
    if not test(rune) then start = start or at
    elseif start then fields[#fields + 1], start = text:sub(start, at - 1), nil end
  end
  fields[#fields + 1] = start and text:sub(start)
  return fields
end
`
