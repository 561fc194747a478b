/** Ends a rendering: the object cannot go to the target as it is. */
export class Blocked extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message)
  }
}
