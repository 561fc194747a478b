/// <reference lib="es2024.string" />
const lastCodePoint = 0x10ffff
const firstSurrogate = 0xd800
const afterSurrogates = 0xe000

/** The key as it survives UTF-8, so that two spellings of one stored key cannot pass for two keys. */
export function wellFormed(key: string): string {
  return key.toWellFormed()
}

/** Key order is that of UTF-8 bytes, which `<` on strings departs from beyond U+FFFF. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length)
  for (let index = 0; index < shared; index++) {
    if (a[index] !== b[index]) return a.codePointAt(index)! - b.codePointAt(index)!
  }
  return a.length - b.length
}

/** The least key above all that start with `prefix`, which must hold a character other than U+10FFFF. */
export function endOfPrefix(prefix: string): string {
  const points = Array.from(prefix)
  while (points.at(-1)?.codePointAt(0) === lastCodePoint) points.pop()
  const next = points.pop()!.codePointAt(0)! + 1
  return points.join('') + String.fromCodePoint(next === firstSurrogate ? afterSurrogates : next)
}

export function isInScope(key: string, scope: string): boolean {
  return scope === '' || scope.endsWith('/') ? key.startsWith(scope) : key === scope
}

/** Every watch scope that holds `key`. */
export function scopesOf(key: string): string[] {
  const scopes = ['']
  for (let end = key.indexOf('/') + 1; end > 0; end = key.indexOf('/', end) + 1) scopes.push(key.slice(0, end))
  if (scopes.at(-1) !== key) scopes.push(key)
  return scopes
}
