// Replaces `cellplane` in dist/ with a bundle, since finding and linking 600 modules is half of a start. Libraries stay
// where npm put them, and what is imported on first use stays in a file of its own.
import { readFileSync, rmSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { build } from 'esbuild'

const ENTRY = 'src/cli/main.ts'

/** Gives each module as it was compiled, but for the entry, whose compiled form an earlier bundle may have replaced. */
const compiled = {
  name: 'compiled',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      if (path === resolve(ENTRY)) return undefined
      const file = relative('.', path).replace(/\.ts$/, '.js')
      // A module finds its files from where it lies unbundled. Every output is two folders below dist/.
      const place = `new URL(${JSON.stringify(`../../${file}`)}, import.meta.url).href`
      return { contents: readFileSync(`dist/${file}`, 'utf8').replaceAll('import.meta.url', place), loader: 'js' }
    })
  },
}

rmSync('dist/src/bundled', { recursive: true, force: true })
await build({
  entryPoints: [ENTRY],
  outbase: '.',
  outdir: 'dist',
  chunkNames: 'src/bundled/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  plugins: [compiled],
})
