/** Fields that several of our kinds share. */
import { integer, keyedBy, list, map, object, required, string, time, type Field } from './define.js'
import type { Condition, LabelSelector } from './meta.js'

export const conditions = (description: string): Field<Condition[]> =>
  list(
    description,
    object('One aspect of the state.', {
      type: required(string('Which aspect.')),
      status: required(string('Whether it holds.', { enum: ['True', 'False', 'Unknown'] })),
      reason: string('Why, as one word for programs.'),
      message: string('Why, for people.'),
      lastTransitionTime: time('When the status last changed.'),
      observedGeneration: integer('The generation that this describes.'),
    }),
    keyedBy('type'),
  )

export const labelSelector = (description: string): Field<LabelSelector> =>
  object(
    description,
    {
      matchLabels: map('Labels that must all be present with these values.', string()),
      matchExpressions: list(
        'Further requirements, all of which must hold.',
        object('A requirement on one label.', {
          key: required(string('The label.')),
          operator: required(string('In, NotIn, Exists or DoesNotExist.')),
          values: list('The values for In and NotIn.', string()),
        }),
      ),
    },
    { 'x-kubernetes-map-type': 'atomic' },
  )

const NAME = '[a-z0-9]([-a-z0-9]*[a-z0-9])?'

export const workspacePath = (description: string) => string(description, { pattern: `^${NAME}(:${NAME})*$` })
