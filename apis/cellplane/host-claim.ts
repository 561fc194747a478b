import { define, list, map, object, required, string, type ObjectOf } from '../define.js'
import { GROUP } from './names.js'

export const hostClaims = define(
  GROUP,
  'HostClaim',
  'Namespaced',
  object('The hosts that the copies of one Ingress serve, or are about to. Named like it, and served to no user.', {
    spec: required(map('By the UID of the target.', list('Host names.', string()))),
  }),
)
export type HostClaim = ObjectOf<typeof hostClaims>
