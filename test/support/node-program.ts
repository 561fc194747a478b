import { fileURLToPath } from 'node:url'

const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url))

/** Only `npm test` has just built the package. Any other run would find it stale. */
const isBuilt = process.env.npm_lifecycle_event === 'test'

/** Node's arguments for one of our programs, named by its path without an ending. */
export const nodeArguments = (main: string): string[] =>
  isBuilt ? [pathOf(`dist/${main}.js`)] : ['--import', import.meta.resolve('tsx'), pathOf(`${main}.ts`)]
