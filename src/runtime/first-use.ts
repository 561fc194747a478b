import { createRequire } from 'node:module'

/** Loads a library when it is first needed, for code that cannot wait for an `import()`. */
export function onFirstUse<Library>(name: string): () => Library {
  let library: Library | undefined
  return () => (library ??= createRequire(import.meta.url)(name) as Library)
}
