/** An expression failed. `&&`, `||`, `all` and `exists` may yet come to a result without it. */
export class CelError extends Error {}

/** An evaluation ran out of time or space. Nothing in the expression can recover from this. */
export class CelLimitError extends CelError {}

export class CompileError extends CelError {
  constructor(
    problem: string,
    private readonly offset: number,
  ) {
    super(problem)
  }

  /** The problem, its line and a mark under the place. */
  locatedIn(source: string): string {
    const before = source.slice(0, this.offset).split('\n')
    const column = before.at(-1)?.length ?? 0
    const line = source.split('\n')[before.length - 1]
    return `ERROR: <input>:${before.length}:${column + 1}: ${this.message}\n | ${line}\n | ${'.'.repeat(column)}^`
  }
}

export function fail(problem: string): never {
  throw new CelError(problem)
}

export const noSuchOverload = (): never => fail('no such overload')
