import type { Feature } from '../feature.js'

export const nested: Feature = { kinds: [], assemble: () => ({}) }
