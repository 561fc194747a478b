// What `tsc` does, and one rewrite for speed.
import process from 'node:process'
import ts from 'typescript'
import { quickSpreads } from './quick-spreads.js'

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile)
const { fileNames, options, errors } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd())
const program = ts.createIncrementalProgram({ rootNames: fileNames, options })
const problems = [
  ...errors,
  ...program.getSyntacticDiagnostics(),
  ...program.getSemanticDiagnostics(),
  ...program.emit(undefined, undefined, undefined, false, { after: [quickSpreads] }).diagnostics,
]
process.stderr.write(ts.formatDiagnostics(problems, ts.createCompilerHost(options)))
if (problems.length > 0) process.exitCode = 1
