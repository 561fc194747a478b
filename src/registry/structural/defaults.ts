import type { Schema } from '../../../schemas/schema.js'
import { errors } from '../../runtime/errors.js'
import { clone, getOwn, isObject, setOwn } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { memberSchema } from './schema.js'

/** The members of a schema that have a default, or lead to one. Most have none, and their values are never visited. */
interface Plan {
  properties: [string, Schema][]
  others?: Schema
  items?: Schema
}

const plans = new WeakMap<Schema, Plan | undefined>()

function planOf(schema: Schema): Plan | undefined {
  if (plans.has(schema)) return plans.get(schema)
  const relevant = (child: Schema | boolean | undefined) =>
    typeof child === 'object' && (child.default !== undefined || planOf(child)) ? child : undefined
  const properties = Object.keys(schema.properties ?? {}).flatMap((key): [string, Schema][] => {
    const child = relevant(memberSchema(schema, key))
    return child ? [[key, child]] : []
  })
  const others = relevant(schema.additionalProperties)
  const items = relevant(schema.items)
  const plan = properties.length > 0 || others || items ? { properties, others, items } : undefined
  plans.set(schema, plan)
  return plan
}

/** Fills in, in place and from the top down, what is missing or is a null that the schema does not allow. */
export function applySchemaDefaults(object: unknown, schema: Schema): void {
  fill(object, schema, { bytes: limits.requestBodyBytes })
}

/** A large default in each item of a long list would otherwise fill the memory. Looking for defaults counts a little too. */
interface Allowance {
  bytes: number
}

function fill(object: unknown, schema: Schema, allowance: Allowance): void {
  const plan = planOf(schema)
  if (!plan) return
  const { properties, others, items } = plan
  if (Array.isArray(object) && items) object.forEach((item, i) => (object[i] = defaulted(item, items, allowance)))
  if (!isObject(object)) return
  charge(allowance, properties.length / 16)
  for (const [key, child] of properties) {
    const value = defaulted(getOwn(object, key), child, allowance)
    if (value !== undefined) setOwn<unknown>(object, key, value)
  }
  if (!others) return
  for (const key of Object.keys(object)) {
    if (!getOwn(schema.properties, key)) setOwn(object, key, defaulted(object[key], others, allowance))
  }
}

function defaulted(given: unknown, schema: Schema, allowance: Allowance): unknown {
  const isUnset = given === undefined || (given === null && !schema.nullable)
  const value = isUnset && schema.default !== undefined ? copyOf(schema.default, allowance) : given
  fill(value, schema, allowance)
  return value
}

function copyOf(value: unknown, allowance: Allowance): unknown {
  charge(allowance, JSON.stringify(value).length)
  return clone(value)
}

function charge(allowance: Allowance, bytes: number): void {
  allowance.bytes -= bytes
  if (allowance.bytes < 0)
    throw errors.tooLarge(`the limit for an object's defaults is ${limits.requestBodyBytes} bytes`)
}
