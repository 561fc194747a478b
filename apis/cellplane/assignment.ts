import { define, list, object, required, string, type ObjectOf } from '../define.js'
import { conditions } from '../fields.js'
import { GROUP } from './names.js'

export const assignments = define(
  GROUP,
  'Assignment',
  'Namespaced',
  object('The targets that one Placement gave this namespace. Named like the Placement, and written by the hub.', {
    status: required(
      object('Where the namespace runs, and why not elsewhere.', {
        targets: required(list('The names of the chosen targets.', string())),
        targetRefs: required(
          list(
            'The same targets, identified for good.',
            object('A SyncTarget.', {
              cluster: required(string('The id of its workspace.')),
              name: required(string('Its name.')),
              uid: required(string('Its UID.')),
            }),
          ),
        ),
        rejected: list(
          'The targets that were not chosen.',
          object('A target and the rule that it failed.', {
            target: required(string('Its name.')),
            reason: required(string('The rule, as one word.')),
            message: required(string('The rule, for people.')),
          }),
        ),
        waitingFor: string('Why a target that no longer fits the Placement is kept.'),
        conditions: conditions('Scheduled: the namespace has as many fitting targets as the Placement asks for.'),
      }),
    ),
  }),
)
export type Assignment = ObjectOf<typeof assignments>
