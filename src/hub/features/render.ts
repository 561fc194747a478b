import type { Feature } from '../feature.js'

export const render: Feature = { kinds: [], assemble: () => ({}) }
