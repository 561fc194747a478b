/** The module loaders of this process, without flags such as --eval or --inspect that a child must not inherit. */
export function loaderArguments(): string[] {
  const isLoader = /^--(import|require|loader)(=|$)/
  return process.execArgv.flatMap((argument, i, all) =>
    !isLoader.test(argument) ? [] : argument.includes('=') ? [argument] : all.slice(i, i + 2),
  )
}
