import { define, integer, list, map, object, required, string, type ObjectOf } from '../define.js'
import { GROUP } from './names.js'

export const cells = define(
  GROUP,
  'Cell',
  'Cluster',
  object('The SyncTargets of this workspace that share a cell. Named <type>.<id>, and written by the hub.', {
    spec: required(
      object('Which cell it is.', {
        type: required(string('Its type, such as network or zone.')),
        id: required(string('Its ID.')),
      }),
    ),
    status: required(
      object('What is in it.', {
        targets: required(list('The names of its targets.', string())),
        ready: required(integer('How many of them are Ready.')),
        capacity: map('The summed capacity of all of them.', string()),
        allocatable: map('How much of that Pods may use.', string()),
      }),
    ),
  }),
)
export type Cell = ObjectOf<typeof cells>
