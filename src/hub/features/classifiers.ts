import type { Feature } from '../feature.js'

export const classifiers: Feature = { kinds: [], assemble: () => ({}) }
