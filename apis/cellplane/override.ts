import { choice, defaulted, define, integer, list, map, object, opaque, required, string } from '../define.js'
import type { Field, ObjectOf } from '../define.js'
import { labelSelector } from '../fields.js'
import { GROUP } from './names.js'

const anyValue: Field = {
  schema: { description: 'For add, replace and test.', nullable: true, 'x-kubernetes-preserve-unknown-fields': true },
}

const resource = object('Objects of one kind in this namespace. All that is given must match.', {
  apiVersion: required(string('The version in whose terms the patches are written.', { minLength: 1 })),
  kind: required(string('Their kind.', { minLength: 1 })),
  name: string('Only the object of this name.'),
  labelSelector: labelSelector('Only objects with these labels on the hub.'),
})

const rule = object('One change, and the targets that get it. It has either patch or jsonPatch.', {
  targets: object('All that is given must match. Unset: every target.', {
    names: list('The names of SyncTargets.', string(), { minItems: 1 }),
    selector: labelSelector('Selects SyncTargets by label.'),
    cells: map('Only targets in these cells, as type and ID.', string()),
  }),
  patch: opaque<Record<string, unknown>>('A strategic merge patch, or a JSON merge patch for a custom resource.'),
  jsonPatch: list(
    'A JSON patch.',
    object('One operation.', {
      op: required(choice('What to do.', ['add', 'remove', 'replace', 'move', 'copy', 'test'])),
      path: required(string('Where, as a JSON pointer.')),
      from: string('The source, for move and copy.'),
      value: anyValue,
    }),
    { minItems: 1, maxItems: 100 },
  ),
})

export const overrides = define(
  GROUP,
  'Override',
  'Namespaced',
  object('Changes what some targets get of objects in this namespace. The objects on the hub stay as they are.', {
    spec: required(
      object('What changes, and where.', {
        priority: defaulted(integer('Overrides apply by rising priority, then by name. The last wins.'), 0),
        resources: required(list('The objects to change.', resource, { minItems: 1, maxItems: 100 })),
        rules: required(list('Applied in this order.', rule, { minItems: 1, maxItems: 250 })),
      }),
    ),
  }),
)
export type Override = ObjectOf<typeof overrides>
export type OverrideResource = Override['spec']['resources'][number]
export type OverrideRule = Override['spec']['rules'][number]
