import type { ServerResponse } from 'node:http'

/** The client left before its answer. What it asked for may have been done all the same. */
const CLIENT_LEFT = 499

/** The status code that a response which has closed is recorded with. */
export const finalCode = ({ headersSent, statusCode }: Pick<ServerResponse, 'headersSent' | 'statusCode'>): number =>
  headersSent ? statusCode : CLIENT_LEFT
