// Bundles the web console into dist/console/.
import { readFileSync } from 'node:fs'
import { build } from 'esbuild'

await build({
  entryPoints: ['main.tsx', 'main.css', 'index.html', 'icon.svg'].map((file) => `console/${file}`),
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  banner: { js: `/*! Includes Preact.\n${readFileSync('node_modules/preact/LICENSE', 'utf8')}*/` },
  logLevel: 'warning',
})
