import { messageOf } from '../errors.js'
import type { ReadAnswer } from './apart.js'
import { readDocuments, type ReadRequest } from './read.js'

function answer(request: ReadRequest): ReadAnswer {
  try {
    return { documents: readDocuments(request) }
  } catch (error) {
    return { problem: messageOf(error) }
  }
}

process.on('message', (request: ReadRequest) => process.send?.(answer(request)))
