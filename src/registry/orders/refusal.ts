import { ApiError } from '../../runtime/errors.js'

const LONGEST_MESSAGE = 1024
const BAD_CONTENT = [400, 413, 422]

/** Why the registry will never take this write, if it will not. Any other failure is thrown, to be tried again. */
export async function refusalOf(write: Promise<unknown>): Promise<string | undefined> {
  try {
    await write
    return undefined
  } catch (error) {
    if (error instanceof ApiError && BAD_CONTENT.includes(error.code)) return error.message.slice(0, LONGEST_MESSAGE)
    throw error
  }
}
