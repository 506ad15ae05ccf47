/** Roughly what a Markdown renderer shows: a code block as it is, and other text with its markup gone. */
export function rendered(markdown) {
  const [, fence, code] = /^(`{3,})\n([^]*)\n\1$/.exec(markdown) ?? []
  if (fence && !code.split('\n').some((line) => line.trim().startsWith(fence))) return code
  return markdown.replaceAll(/!?\[(.*?)\]\(.*?\)/g, '$1').replaceAll(/[*`~]|<.*?>|^[#>+-]+ /gm, '')
}
