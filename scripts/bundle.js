// Replaces `cellplane` in dist/ with a bundle, since finding and linking 600 modules is half of a start. Libraries stay
// where npm put them, and what is imported on first use stays in a file of its own.
import { readFileSync, rmSync } from 'node:fs'
import { relative } from 'node:path'
import { build } from 'esbuild'

/** A module finds its files from where it would lie unbundled. Every output is two folders below dist/. */
const keepPlaces = {
  name: 'keep-places',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const place = JSON.stringify(`../../${relative('.', path).replace(/\.ts$/, '.js')}`)
      const contents = readFileSync(path, 'utf8').replaceAll('import.meta.url', `new URL(${place}, $&).href`)
      return { contents, loader: 'ts' }
    })
  },
}

rmSync('dist/src/bundled', { recursive: true, force: true })
await build({
  entryPoints: ['src/cli/main.ts'],
  outbase: '.',
  outdir: 'dist',
  chunkNames: 'src/bundled/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  plugins: [keepPlaces],
})
