import type { Schema } from '../../../schemas/schema.js'
import { childrenOf, type Place } from './place.js'
import { memberSchema } from './schema.js'

/** Finds the places whose schema passes a test, without entering the parts of an object that can hold none. */
export class PlaceSearch {
  private readonly reaching = new WeakMap<Schema, boolean>()

  constructor(private readonly wanted: (schema: Schema) => boolean) {}

  /** Parents come before their children. */
  within(place: Place, found: Place[] = []): Place[] {
    if (!this.reaches(place.schema)) return found
    if (this.wanted(place.schema)) found.push(place)
    for (const child of childrenOf(place)) this.within(child, found)
    return found
  }

  reaches(schema: Schema): boolean {
    let reaches = this.reaching.get(schema)
    if (reaches === undefined) {
      const members = Object.keys(schema.properties ?? {}).map((key) => memberSchema(schema, key))
      const children = [...members, schema.items, schema.additionalProperties]
      reaches = this.wanted(schema) || children.some((child) => typeof child === 'object' && this.reaches(child))
      this.reaching.set(schema, reaches)
    }
    return reaches
  }
}
