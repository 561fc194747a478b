import { rankedBy, tieBreak } from './order.js'

/** Weights, by target UID. */
export type Split = Readonly<Record<string, number>>

/**
 * Shares that add up to `total`, by Sainte-Laguë's method: a higher total lowers no share, a further target raises
 * none, and one that goes lowers none. Ties fall by `salt`, so that small workloads do not all land on one target.
 */
export function divide(total: number, split: Split, salt: string): Map<string, number> {
  const uids = rankedBy(Object.keys(split), (uid) => [tieBreak(`${salt}/${uid}`), uid])
  const isWeighted = uids.some((uid) => split[uid])
  const parts = uids.map((uid) => ({ uid, weight: isWeighted ? (split[uid] ?? 0) : 1, share: 0 }))
  if (parts.length === 0) return new Map()

  // Every part is certain to get this much, so the work does not grow with the total.
  const sum = parts.reduce((weights, { weight }) => weights + weight, 0)
  for (const part of parts) part.share = Math.floor((Math.max(0, total - parts.length) * part.weight) / sum)
  for (let left = parts.reduce((rest, { share }) => rest - share, total); left > 0; left--) {
    parts.reduce((a, b) => (b.weight * (2 * a.share + 1) > a.weight * (2 * b.share + 1) ? b : a)).share++
  }
  return new Map(parts.map(({ uid, share }) => [uid, share]))
}

function joined(splits: readonly (Split | undefined)[]): Split {
  const weights: Record<string, number> = {}
  for (const [uid, weight] of splits.flatMap((split) => Object.entries(split ?? {}))) {
    weights[uid] = Math.max(weight, weights[uid] ?? 0)
  }
  return weights
}

/**
 * Divides over the targets of several Assignments together, each with its splits from oldest to wanted. During a move
 * a target has the most that any of them gives it, so that capacity never dips.
 */
export function divideDuringMoves(total: number, histories: readonly (readonly Split[])[], salt: string) {
  const [oldest, wanted] = [histories.map((splits) => splits[0]), histories.map((splits) => splits.at(-1))]
  const between = histories.flatMap((splits, i) => splits.slice(0, -1).map((split) => wanted.with(i, split)))
  const shares = new Map<string, number>()
  for (const splits of between.length > 0 ? [oldest, ...between, wanted] : [wanted]) {
    for (const [uid, share] of divide(total, joined(splits), salt)) {
      shares.set(uid, Math.max(share, shares.get(uid) ?? 0))
    }
  }
  return shares
}
