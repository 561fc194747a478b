import type { Test } from 'tap'
import { conformance } from '../storage/conformance.js'
import { openFor } from './open.js'

export function storeCases(t: Test, url: string): void {
  const urls = [url]
  conformance(t, (t, options) => openFor(t, { urls, ...options }))
}
