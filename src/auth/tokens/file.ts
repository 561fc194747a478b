/** A static token file, in kube-apiserver's format: `token,user,uid,"group1,group2"`. */
import { hash } from 'node:crypto'
import { AUTHENTICATED_GROUP, type User } from '../../registry/authority.js'
import type { TokenSource } from '../authenticate.js'

const FIELD = /[ \t]*(?:"((?:[^"]|"")*)"[ \t]*|([^",]*))(,|$)/y

/** Looking up a hash takes no longer for a guess that is nearly right. */
const digestOf = (token: string) => hash('sha256', token, 'base64')

function fieldsOf(line: string): string[] | undefined {
  const fields: string[] = []
  for (FIELD.lastIndex = 0; ;) {
    const [match, quoted, plain = '', comma] = FIELD.exec(line) ?? []
    if (match === undefined) return undefined
    fields.push((quoted?.replaceAll('""', '"') ?? plain).trim())
    if (!comma) return fields
  }
}

function problemWith(fields: string[] | undefined): string | undefined {
  if (!fields) return 'a quote is misplaced or never closed'
  if (fields.length < 3) return 'it needs a token, a user name and a UID, separated by commas'
  if (fields.slice(4).some(Boolean)) return 'several groups go in one pair of quotes, as in "dev,ops"'
  // A header would make a credential of a word that anyone can guess.
  if (fields[0]?.toLowerCase() === 'token') return 'the file must have no header'
  if (!/^[!-~]+$/.test(fields[0] ?? '')) return 'the token must be printable ASCII without spaces'
  return fields[1] ? undefined : 'the user name is empty'
}

/** Throws an Error that names the line at fault, and never quotes it. */
export function parseTokenFile(text: string): TokenSource {
  if (/[\0\ufffd]/.test(text)) throw new Error('it is not UTF-8 text')
  const users = new Map<string, User>()
  for (const [index, line] of text
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .entries()) {
    if (/^(#|,*$)/.test(line)) continue
    const fields = fieldsOf(line)
    const [token = '', name = '', uid, groups = ''] = fields ?? []
    const problem = problemWith(fields) ?? (users.has(digestOf(token)) && 'an earlier line has the same token')
    if (problem) throw new Error(`line ${index + 1}: ${problem}`)
    const listed = groups.split(',').map((group) => group.trim())
    const all = new Set([...listed.filter(Boolean), AUTHENTICATED_GROUP])
    users.set(digestOf(token), { name, uid: uid || undefined, groups: [...all] })
  }
  return {
    credentialOf(token) {
      const user = users.get(digestOf(token))
      return user && { user }
    },
  }
}
