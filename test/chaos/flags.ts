export function positive(flag: string, text: string): number {
  if (!(Number(text) > 0)) throw new Error(`--${flag} takes a number above 0, not "${text}"`)
  return Number(text)
}
