// Compiles into dist/. Plain JavaScript, because on a fresh clone it runs before anything is installed.
import { execFileSync } from 'node:child_process'
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import process from 'node:process'

const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' })

// In a clone, `npx cellplane` runs the script `prepare`, which must not rebuild under a hub that is running.
if (process.env.npm_command === 'exec' && existsSync('dist/json-schemas/all.json')) process.exit()

if (!existsSync('node_modules/typescript')) {
  run('npm', 'ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts')
}
run(process.execPath, 'scripts/compile.js')

for (const file of readdirSync('schemas').filter((name) => name.endsWith('.json'))) {
  copyFileSync(`schemas/${file}`, `dist/schemas/${file}`)
}
const { writeDescriptions } = await import('../dist/schemas/descriptions.js')
writeDescriptions()
await import('./bundle.js')
await import('./build-console.js')
run(process.execPath, '--import=tsx', 'scripts/json-schemas.ts')
for (const program of Object.values(JSON.parse(readFileSync('package.json', 'utf8')).bin)) chmodSync(program, 0o755)
