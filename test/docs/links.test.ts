import { existsSync, readdirSync, readFileSync } from 'node:fs'
import t from '../support/tap.js'

const root = new URL('../..', import.meta.url)
const pages = readdirSync(new URL('docs', root))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`)

const proseOf = (page: URL) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '')

const anchorsOf = (page: URL) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

const linksIn = (page: string) =>
  [...proseOf(new URL(page, root)).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link)

function isBroken(page: string, link: string) {
  const target = new URL(link, new URL(page, root))
  return !existsSync(target) || (target.hash !== '' && !anchorsOf(target).includes(target.hash.slice(1)))
}

t.test('every link of the manual leads somewhere, and the README leads to every page', async (t) => {
  const broken = ['README.md', ...pages].flatMap((page) =>
    linksIn(page).flatMap((link) => (isBroken(page, link) ? `${page}: ${link}` : [])),
  )
  t.same(broken, [])
  t.same(
    pages.filter((page) => !linksIn('README.md').includes(page)),
    [],
  )
})
