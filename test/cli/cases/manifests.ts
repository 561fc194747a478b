import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { failure } from '../../support/cli.js'

const [a, b] = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }))
const yaml = `# Two objects.\n---\n${stringify(a)}---\n# Nothing.\n---\n${stringify(b)}...\n`
const json = (value) => JSON.stringify(value, null, '\t')

export default {
  async 'plan reads objects as people and tools save them'(t, { aWorkspace, saved }) {
    const { cellplane, folder } = await aWorkspace()
    const read = async (flags, input?) => (await cellplane.json(`plan ${flags}`, { input })).objects
    const forms = {
      'YAML documents': yaml,
      'from Notepad': `\ufeff${yaml.replaceAll('\n', '\r\n')}`,
      'from PowerShell': Buffer.from(`\ufeff${json([a, b])}\r\n`, 'utf16le'),
      'a List': stringify({ apiVersion: 'v1', kind: 'List', items: [a, { kind: 'List', items: null }, b] }),
      'a typed list': json({
        apiVersion: 'v1',
        kind: 'ConfigMapList',
        items: [a, b].map(({ metadata }) => ({ metadata })),
      }),
      'from jq': `${json(a)}\n${json(b)}\n`,
      'JSON between dashes': `${json(a)}\n---\n${json(b)}`,
    }
    for (const [form, input] of Object.entries(forms)) {
      const objects = await read('-f -', input)
      t.strictSame(
        objects.map((it) => `${it.kind} ${it.namespace}/${it.name}`),
        ['ConfigMap default/a', 'ConfigMap default/b'],
        form,
      )
    }

    const apps = join(folder, 'apps')
    mkdirSync(join(apps, 'more'), { recursive: true })
    const [first, second] = [saved(stringify(a), 'a.YML', apps), saved(json(b), 'more/b.json', apps)]
    for (const name of ['README.md', '._a.yaml']) saved('\0', name, apps)
    const sources = async (flags) => (await read(flags)).map(({ source }) => source.replace(', document 1', ''))
    t.strictSame(await sources(`-f ${apps}`), [first])
    t.strictSame(await sources(`-R -f ${apps}`), [first, second])
    t.strictSame(await sources(`-f ${second} -f ${apps} -f ${first}`), [second, first])
    t.match(await cellplane(`plan -n kube-public -f ${first}`), /^ConfigMap kube-public\/a .*\n {2}goes to no target: /)
  },

  async 'plan names the file and the document of a fault'(t, { aWorkspace, saved }) {
    const { cellplane, folder } = await aWorkspace()
    const faults = [
      [`${yaml}---\nkind: Secret`, ', document 3: apiVersion is missing, or is not text'],
      [
        json({ kind: 'List', items: [a, { ...b, metadata: { name: 7 } }] }),
        ', document 1, item 2: metadata.name is missing, or is not text',
      ],
      [
        json({ apiVersion: 'v1', kind: 'list', items: [a] }),
        ', document 1: it has items, but its kind is "list", not "List"',
      ],
      ['just text', ', document 1: expected an object with apiVersion, kind and metadata'],
      ['kind: Kustomization', ', document 1: pipe the output of `kubectl kustomize` into `-f -`'],
      [stringify(a) + stringify(b), ': document 1 has "kind" twice; put a line with --- between objects'],
      ['kind: A\nmetadata:\n\tname: a\n', ': yaml: line 3: Tabs are not allowed as indentation'],
      [Buffer.from('name: café', 'latin1'), ': yaml: the text is not UTF-8; save it as UTF-8'],
    ]
    for (const [text, message] of faults) {
      const file = saved(text)
      t.strictSame(await cellplane.attempt(`plan -f ${file}`), failure(file + message))
    }
    t.strictSame(
      await cellplane.attempt(`plan -f ${folder}/absent`),
      failure(`${folder}/absent: there is no such file or folder`),
    )
    t.match((await cellplane.attempt(`plan -f ${folder}`)).stderr, /the folder has no \.yaml, \.yml or \.json file; -R/)
    t.strictSame(
      await cellplane.attempt('plan -f -', { input: '# Nothing.' }),
      failure('there are no objects in standard input'),
    )
    t.match(
      await cellplane.attempt('plan -f -', { input: json([a, { ...b, kind: 'Gadget\x1b[2J' }, { ...b, data: 7 }]) }),
      {
        code: 1,
        stdout: /3 objects: 0 Blocked, 2 refused, 1 for no target/,
        stderr:
          /^error: standard input, document 1, item 2: Gadget\\u001b\[2J \S*b would be refused, and 1 other object would fail too\n$/,
      },
    )
  },
}
