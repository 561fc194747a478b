import type { Feature } from '../feature.js'

export const graphs: Feature = { kinds: [], assemble: () => ({}) }
