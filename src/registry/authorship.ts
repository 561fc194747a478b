/** Who asked for an object's spec, so that what it asks for can go on depending on that user's rights. */
import type { KubeObject } from '../../apis/meta.js'
import { jsonEqual } from '../runtime/json.js'
import { ADMIN_GROUP, partiesOf, type User } from './authority.js'

export const AUTHOR_ANNOTATION = 'cellplane.dev/author'
/** Writing this value makes the writer the author, without a change to the spec. */
const CLAIM = 'me'

const HUB: User = { name: 'system:cellplane:hub', groups: [ADMIN_GROUP] }

const annotationOf = (object: KubeObject) => object.metadata.annotations?.[AUTHOR_ANNOTATION]

/** Only for kinds that have `recordsAuthor`. */
export function authorOf(object: KubeObject): User {
  const recorded = annotationOf(object)
  return recorded ? (JSON.parse(recorded) as User) : { name: '', groups: [] }
}

const recordOf = ({ name, groups, home, limitedBy }: User) => JSON.stringify({ name, groups, home, limitedBy })

export const isAuthoredBy = (object: KubeObject, user: User): boolean => annotationOf(object) === recordOf(user)

/** Replaces whatever the writer sent in the annotation. The hub's own updates leave the author as it is. */
export function recordAuthor(object: KubeObject, old: KubeObject | undefined, caller: User | undefined): void {
  const isKept = old && (!caller || (jsonEqual(object.spec, old.spec) && annotationOf(object) !== CLAIM))
  const author = isKept ? (annotationOf(old) ?? '') : recordOf(caller ?? HUB)
  object.metadata.annotations = { ...object.metadata.annotations, [AUTHOR_ANNOTATION]: author }
}

/** A definition can start to record authors at any time, so its objects never keep one that a writer made up. */
export function forgetAuthor({ metadata }: KubeObject): void {
  if (metadata.annotations?.[AUTHOR_ANNOTATION] === undefined) return
  const { [AUTHOR_ANNOTATION]: author, ...others } = metadata.annotations
  metadata.annotations = Object.keys(others).length > 0 ? others : undefined
}

/** A user who may do only what both may, so that neither gains anything through the other. */
export function jointly(first: User, second: User): User {
  const distinct = new Map([first, second].flatMap(partiesOf).map((party) => [JSON.stringify(party), party]))
  const [user = first, ...limitedBy] = distinct.values()
  return limitedBy.length > 0 ? { ...user, limitedBy } : user
}
