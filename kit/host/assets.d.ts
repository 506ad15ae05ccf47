// Files that the bundler turns into modules.

declare module '*.module.css' {
  const classes: Readonly<Record<string, string>>
  export default classes
}

declare module '*.md' {
  const text: string
  export default text
}
