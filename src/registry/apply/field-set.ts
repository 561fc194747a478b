/** A set of paths into an object, as a tree. It is never changed once built, and has no empty branch. */
export interface FieldSet {
  /** The path that leads here is itself in the set. */
  readonly member: boolean
  /** By step, as managedFields write it: `f:name`, `k:{"name":"web"}`, `v:"value"` or `i:0`. */
  readonly children: ReadonlyMap<string, FieldSet>
}

export const NOTHING: FieldSet = { member: false, children: new Map() }
export const LEAF: FieldSet = { member: true, children: NOTHING.children }

export const isEmpty = (set: FieldSet): boolean => !set.member && set.children.size === 0

/** A set with one branch for each entry of `source` that `branchOf` finds anything in. */
export function buildSet<T>(
  member: boolean,
  source: Iterable<readonly [string, T]>,
  branchOf: (value: T, step: string) => FieldSet,
): FieldSet {
  let children: Map<string, FieldSet> | undefined
  for (const [step, value] of source) {
    const branch = branchOf(value, step)
    if (!isEmpty(branch)) (children ??= new Map()).set(step, branch)
  }
  if (children) return { member, children }
  return member ? LEAF : NOTHING
}

/** The set of one path of field names. */
export const setOfPath = (names: readonly string[]): FieldSet =>
  names.reduceRight<FieldSet>((set, name) => ({ member: false, children: new Map([[`f:${name}`, set]]) }), LEAF)

const branchAt = (set: FieldSet, step: string): FieldSet => set.children.get(step) ?? NOTHING

/** Without a path of field names, and all that is below it. */
export function withoutBranch(set: FieldSet, [name, ...rest]: readonly string[]): FieldSet {
  if (name === undefined) return NOTHING
  const first = `f:${name}`
  if (!set.children.has(first)) return set
  return buildSet(set.member, set.children, (branch, step) => (step === first ? withoutBranch(branch, rest) : branch))
}

export function union(sets: readonly FieldSet[]): FieldSet {
  if (sets.length < 2) return sets[0] ?? NOTHING
  const branches = new Map<string, FieldSet[]>()
  for (const set of sets) {
    for (const [step, branch] of set.children) {
      const group = branches.get(step)
      if (group) group.push(branch)
      else branches.set(step, [branch])
    }
  }
  const member = sets.some((set) => set.member)
  return buildSet(member, branches, union)
}

export function difference(set: FieldSet, other: FieldSet): FieldSet {
  if (isEmpty(other)) return set
  if (set === other) return NOTHING
  return buildSet(set.member && !other.member, set.children, (branch, step) =>
    difference(branch, branchAt(other, step)),
  )
}

export function isSubset(set: FieldSet, other: FieldSet): boolean {
  if (set === other) return true
  if (set.member && !other.member) return false
  for (const [step, branch] of set.children) if (!isSubset(branch, branchAt(other, step))) return false
  return true
}

export function intersection(set: FieldSet, other: FieldSet): FieldSet {
  if (isEmpty(other)) return NOTHING
  return buildSet(set.member && other.member, set.children, (branch, step) =>
    intersection(branch, branchAt(other, step)),
  )
}
