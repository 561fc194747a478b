// Under `npm test`, which has just built the package, tests import that build: it is what ships, and it runs faster
// than what tsx makes of the source.
import { register } from 'node:module'
import process from 'node:process'
import { URL } from 'node:url'
import { isMainThread } from 'node:worker_threads'

const root = new URL('../..', import.meta.url).href

export function resolve(specifier, context, next) {
  const url = specifier.startsWith('.') && context.parentURL ? new URL(specifier, context.parentURL).href : ''
  const path = url.startsWith(root) ? url.slice(root.length) : ''
  const isSource = /^(apis|schemas|src|syncer)\/.*\.js$/.test(path)
  if (isSource || /^dist\/.*\.js$/.test(path))
    return { url: isSource ? `${root}dist/${path}` : url, format: 'module', shortCircuit: true }
  return next(specifier, context)
}

if (isMainThread && process.env.npm_lifecycle_event === 'test') register(import.meta.url)
