import { limits } from './limits.js'

const LONGEST = limits.faultTextLength

/** Both ends of a text. A refusal repeats a key in each of its faults, so a long one would multiply the body's size. */
export const excerpt = (text: string): string =>
  text.length > LONGEST ? `${text.slice(0, LONGEST / 2)}...${text.slice(-LONGEST / 2)}` : text
