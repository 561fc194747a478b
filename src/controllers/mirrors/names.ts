/** Pure: what a mirror is called. */
import { createHash } from 'node:crypto'
import type { RealObject } from '../../../apis/cellplane/mirror.js'
import { withSuffix } from '../../runtime/names.js'

const digest = (...parts: string[]) => createHash('sha256').update(parts.join('/')).digest('hex')

/** Derived, so that an Event can name a mirror that is yet to come, and no syncer can choose another object's UID. */
export const mirrorUID = ({ target, uid }: RealObject): string =>
  digest(target.uid, uid).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')

/** Every name that a mirror may have, best first. It takes a later one where another object has the earlier. */
export function possibleNames({ target, namespace, name }: RealObject): string[] {
  const distinct = `${digest(target.uid, namespace, name).slice(0, 8)}-${target.name}`
  return [name, withSuffix(name, target.name), withSuffix(name, distinct)]
}
