import type { Feature } from '../feature.js'

export const apiExports: Feature = { kinds: [], assemble: () => ({}) }
