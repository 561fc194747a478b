import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import tseslint from 'typescript-eslint'

// What each folder may import, beyond itself and the shared apis/, schemas/ and src/runtime/.
const layers = {
  apis: [],
  schemas: [],
  'src/runtime': [],
  syncer: [],
  console: [],
  'src/storage': [],
  'src/registry': ['storage'],
  'src/auth': ['registry', 'storage'],
  'src/http': ['auth', 'registry'],
  'src/render': ['registry'],
  'src/controllers': ['render', 'registry'],
  'src/backup': ['http', 'registry', 'storage'],
  'src/hub': ['backup', 'http', 'auth', 'controllers', 'render', 'registry', 'storage'],
  'src/demo': ['hub', 'controllers', 'registry'],
  'src/cli': ['demo', 'hub', 'backup', 'storage'],
}
const guarded = ['storage', 'registry', 'auth', 'http', 'render', 'controllers', 'backup', 'hub', 'demo', 'cli']

function importRules([folder, allowed]) {
  const closed = guarded.filter((name) => !allowed.includes(name) && folder !== `src/${name}`)
  const patterns = [
    { regex: `^(\\.\\./)+(src/)?(${closed.join('|')})/`, message: `${folder} may not import this layer.` },
    { regex: '^(\\.\\./){2,}syncer/', message: 'The syncer is a program of its own.' },
  ]
  const paths = folder === 'src/storage' ? [] : [{ name: 'level', message: 'Only the store imports level.' }]
  return { files: [`${folder}/**/*.{ts,tsx}`], rules: { 'no-restricted-imports': ['error', { patterns, paths }] } }
}

export default defineConfig(
  { ignores: ['dist/', '.tap/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['{apis,console,schemas,src,syncer}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  Object.entries(layers).map(importRules),
  {
    files: ['test/**/*.test.ts'],
    ignores: ['test/e2e/**'],
    rules: { 'no-restricted-imports': ['error', { name: 'tap', message: 'Import test/support/tap.js.' }] },
  },
)
