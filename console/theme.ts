const KEY = 'cellplane.theme'

export const THEMES = ['System', 'Light', 'Dark']

export const chosenTheme = (): string => localStorage.getItem(KEY) ?? 'System'

export function applyTheme(): void {
  document.documentElement.dataset.theme = chosenTheme()
}

export function chooseTheme(theme: string): void {
  localStorage.setItem(KEY, theme)
  applyTheme()
}
