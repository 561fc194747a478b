import { boolean, choice, define, integer, list, map, object, required, string } from '../define.js'
import type { ObjectOf, ValueOf } from '../define.js'
import { conditions } from '../fields.js'
import { rollout } from '../scheduling/placement.js'
import { GROUP } from './names.js'

const member = object('A SyncTarget, and its part in the Assignment.', {
  cluster: required(string('The id of its workspace.')),
  name: required(string('Its name.')),
  uid: required(string('Its UID.')),
  role: required(
    choice('Chosen by the Placement, Leaving once it is replaced, or Pinned by the objects that name it.', [
      'Chosen',
      'Leaving',
      'Pinned',
    ]),
  ),
  weight: integer('Its weight, with Divide.'),
  replacing: boolean('It was chosen for a move that is still under way.'),
  notReady: boolean('The SyncTarget is not Ready.'),
  held: boolean('The right to use it is gone, so its copies stay as they are.'),
  keepsClaims: boolean('It has had a StatefulSet with claims, which outlive the StatefulSet.'),
  waitingFor: string('Why it is kept although it should go.'),
})
export type Member = ValueOf<typeof member>

export const assignments = define(
  GROUP,
  'Assignment',
  'Namespaced',
  object('The targets that one Placement gave this namespace. Named like the Placement, and written by the hub.', {
    status: required(
      object('Where the namespace runs, and why not elsewhere.', {
        targets: required(
          list('The names of the targets that hold the namespace, those that it is leaving included.', string()),
        ),
        targetRefs: required(list('The same targets in full, in the order in which they joined.', member)),
        splits: list(
          'With Divide, weights by target UID. The last split is the wanted one; the others stand until it is ready.',
          map('A split.', integer()),
        ),
        rollout,
        allowDataLoss: boolean('As in the Placement.'),
        rejected: list(
          'The targets that were not chosen.',
          object('A target and the rule that it failed.', {
            target: required(string('Its name.')),
            reason: required(string('The rule, as one word.')),
            message: required(string('The rule, for people.')),
          }),
        ),
        waitingFor: string('What a move or a drain waits for.'),
        conditions: conditions('Scheduled: the namespace has as many fitting targets as the Placement asks for.'),
      }),
    ),
  }),
)
export type Assignment = ObjectOf<typeof assignments>

/** One Assignment's use of a target. A POST on `synctargets/NAME/assignments` answers `{items: TargetUse[]}`. */
export interface TargetUse extends Pick<Member, 'role' | 'waitingFor'> {
  /** The path of the namespace's workspace. */
  workspace: string
  namespace: string
  placement: string
}
