import { fileURLToPath } from 'node:url'

const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url))

/** Only these scripts have just built the package. Any other run would find it stale. */
const isBuilt = ['test', 'test:shipping', 'bench', 'chaos', 'churn'].includes(process.env.npm_lifecycle_event ?? '')

/** Node's arguments for one of our programs, named by its path without an ending. */
export const nodeArguments = (main: string): string[] =>
  isBuilt ? [pathOf(`dist/${main}.js`)] : ['--import', import.meta.resolve('tsx'), pathOf(`${main}.ts`)]
