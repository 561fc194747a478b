import { ApiError, hasReason } from '../../runtime/errors.js'

/** Why a control plane gets no further, as its status tells it. */
export class Obstacle extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message)
  }
}

/** The Obstacle that an error stands for. Throws any error that trying again would overcome. */
export function obstacleOf(error: unknown): Obstacle {
  if (error instanceof Obstacle) return error
  const isRefusal = error instanceof ApiError && hasReason(error, 'Forbidden', 'Invalid', 'BadRequest')
  if (isRefusal) return new Obstacle(error.reason, error.message)
  throw error
}
