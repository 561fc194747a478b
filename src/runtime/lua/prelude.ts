import { STRINGS_IN_LUA } from './library/strings.js'

/**
 * Runs before any script, takes away all that reaches beyond the sandbox, and gives the function that prepares a call.
 * `host(name, ...)` calls a function of the worker, and gives whether that succeeded before its results.
 */
export const PRELUDE = `
local host, load, error, type, setmetatable = ..., load, error, type, setmetatable

local function checked(ok, ...)
  if not ok then error(..., 2) end
  return ...
end

local function lacking(prefix, members)
  return setmetatable(members, { __index = function(_, key)
    error(prefix .. '.' .. tostring(key) .. ' is not available to classifiers', 2)
  end })
end

local modules = { _G = _G }
for _, name in ipairs(checked(host('names'))) do
  local module, member = name:match('(.*)%.(.*)')
  modules[module] = modules[module] or lacking(module, {})
  modules[module][member] = function(...) return checked(host(name, ...)) end
end

local strings = modules.strings
${STRINGS_IN_LUA}
os = lacking('os', { clock = os.clock, date = os.date, difftime = os.difftime, time = os.time })
for _, name in ipairs { 'debug', 'io', 'package' } do _G[name] = lacking(name, {}) end
for _, name in ipairs { 'dofile', 'getfenv', 'load', 'loadfile', 'loadstring', 'setfenv' } do
  _G[name] = function() error(name .. ' is not available to classifiers', 2) end
end
for _, name in ipairs { 'coroutine', 'math', 'os', 'string', 'table', 'utf8' } do modules[name] = _G[name] end

function require(name)
  return modules[name] or error('the module "' .. tostring(name) .. '" is not available to classifiers', 2)
end
function print() end

-- Lua 5.1 has these.
unpack = table.unpack
function table.getn(list) return #list end
function math.pow(base, exponent) return base ^ exponent end

local function at(value, key)
  if type(value) == 'table' then return value[key] end
end
getResource = at
function getLabel(object, key) return at(at(at(object, 'metadata'), 'labels'), key) end
function getAnnotation(object, key) return at(at(at(object, 'metadata'), 'annotations'), key) end

local shared = { __index = _G }
local function run(call)
  local globals = setmetatable({}, shared)
  globals._G = globals
  local chunk, problem = load(call.source, '=script', 't', globals)
  if not chunk then error(problem, 0) end
  chunk()
  if type(globals.evaluate) ~= 'function' then error('script: it defines no global function evaluate', 0) end
  globals[call.global] = call.input
  local ok, fault = host('output', (globals.evaluate(call.input)))
  if not ok then error('script: in the result of evaluate, ' .. fault, 0) end
end

return function()
  local call = checked(host('input'))
  return function() run(call) end
end
`
