/**
 * Reads the type information that a Go program (ELF, 64 bits, little-endian) carries for reflection. It tells what
 * OpenAPI does not: field order, pointers, `omitempty` and protobuf numbers.
 */

export interface GoField {
  type: GoType
  /** The type as Go prints it, such as `[]v1.Capability`. */
  printed: string
  tags: Record<string, string>
}

export type GoType =
  | { kind: 'scalar'; name: string }
  | { kind: 'pointer' | 'slice' | 'map'; element: GoType }
  | { kind: 'struct'; name: string; fields(): GoField[] }

const SCALAR_KINDS: Record<number, string> = {
  1: 'bool',
  2: 'int32',
  5: 'int32',
  6: 'int64',
  8: 'byte',
  14: 'float64',
  24: 'string',
}
const KIND = { map: 21, pointer: 22, slice: 23, struct: 25 }
/** Byte offsets within the runtime's record of a type. */
const AT = { flags: 20, kind: 23, name: 40, element: 48, mapElement: 56, fields: 56, fieldCount: 64, package: 80 }
const FIELD_BYTES = 24
/** The flags of a declared type: it has a name and a package. */
const NAMED = 0b101

interface Section {
  address: number
  bytes: Buffer
}

function typeSection(program: Buffer): Section {
  const word = (at: number) => Number(program.readBigUInt64LE(at))
  const header = (index: number) => word(0x28) + index * 64
  const namesAt = word(header(program.readUInt16LE(0x3e)) + 24)
  const sections = new Map<string, Section>()
  for (let index = 0; index < program.readUInt16LE(0x3c); index++) {
    const at = header(index)
    const nameAt = namesAt + program.readUInt32LE(at)
    const bytes = program.subarray(word(at + 24), word(at + 24) + word(at + 32))
    sections.set(program.toString('latin1', nameAt, program.indexOf(0, nameAt)), { address: word(at + 16), bytes })
  }
  const section = sections.get('.data.rel.ro') ?? sections.get('.rodata')
  if (!section) throw new Error('the program file holds no Go type information')
  return section
}

/** `k8s.io/api/core/v1` and `v1.Pod` give `api.core.v1.Pod`. */
const definitionName = (packagePath: string, name: string): string =>
  `${packagePath.replace('k8s.io/', '').replaceAll('/', '.')}${name.slice(name.indexOf('.'))}`

export class GoTypes {
  private readonly section: Section
  private readonly structs = new Map<string, number>()

  constructor(program: Buffer) {
    this.section = typeSection(program)
    const { bytes } = this.section
    for (let at = 0; at + AT.package + 4 <= bytes.length; at += 8) {
      if (this.kindAt(at) !== KIND.struct || (bytes.readUInt8(at + AT.flags) & NAMED) !== NAMED) continue
      if (this.textAt(bytes.readUInt32LE(at + AT.package)).text.startsWith('k8s.io/')) {
        this.structs.set(this.structName(at), at)
      }
    }
  }

  fieldsOf(definition: string): GoField[] {
    const at = this.structs.get(definition)
    if (at === undefined) throw new Error(`the program has no type ${definition}`)
    return this.fieldsAt(at)
  }

  private kindAt(at: number): number {
    return this.section.bytes.readUInt8(at + AT.kind) & 0x1f
  }

  private follow(at: number): number {
    return Number(this.section.bytes.readBigUInt64LE(at)) - this.section.address
  }

  /** Text is a byte of flags, a length of up to two 7-bit groups, and the characters. */
  private textAt(at: number): { text: string; end: number } {
    const { bytes } = this.section
    const [low = 0, high = 0] = bytes.subarray(at + 1, at + 3)
    const start = at + (low < 0x80 ? 2 : 3)
    const end = start + (low < 0x80 ? low : (low & 0x7f) + (high << 7))
    return { text: bytes.toString('utf8', start, end), end }
  }

  private printedAt(at: number): string {
    // A type shares its name with the pointer to it, so most names begin with a star.
    return this.textAt(this.section.bytes.readUInt32LE(at + AT.name)).text.replace(/^\*/, '')
  }

  private structName(at: number): string {
    return definitionName(this.textAt(this.section.bytes.readUInt32LE(at + AT.package)).text, this.printedAt(at))
  }

  private tagsAt(nameAt: number): Record<string, string> {
    if (!(this.section.bytes.readUInt8(nameAt) & 0b10)) return {}
    // A tag follows its field's name and has no byte of flags.
    const { text } = this.textAt(this.textAt(nameAt).end - 1)
    return Object.fromEntries([...text.matchAll(/(\w+):"([^"]*)"/g)].map(([, key = '', value = '']) => [key, value]))
  }

  private fieldsAt(at: number): GoField[] {
    const first = this.follow(at + AT.fields)
    return Array.from({ length: this.section.bytes.readUInt32LE(at + AT.fieldCount) }, (_, index) => {
      const field = first + index * FIELD_BYTES
      const type = this.follow(field + 8)
      return { tags: this.tagsAt(this.follow(field)), type: this.typeAt(type), printed: this.printedAt(type) }
    })
  }

  private typeAt(at: number): GoType {
    const kind = this.kindAt(at)
    const element = (offset: number) => this.typeAt(this.follow(at + offset))
    if (kind === KIND.struct) return { kind: 'struct', name: this.structName(at), fields: () => this.fieldsAt(at) }
    if (kind === KIND.pointer) return { kind: 'pointer', element: element(AT.element) }
    if (kind === KIND.slice) return { kind: 'slice', element: element(AT.element) }
    if (kind === KIND.map) return { kind: 'map', element: element(AT.mapElement) }
    const name = SCALAR_KINDS[kind]
    if (!name) throw new Error(`Go's kind of type number ${kind} has no JSON form here`)
    return { kind: 'scalar', name }
  }
}
