import type { Feature } from '../feature.js'

export const guards: Feature = { kinds: [], assemble: () => ({}) }
