// Every relative link and anchor in the Markdown files resolves.
import { existsSync, globSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { root } from '../scripts/lib/process.ts'
import { makeWorkspace } from './rig/index.ts'

const proseOf = (file) => readFileSync(file, 'utf8').replaceAll(/^ *(```+)[^]*?^ *\1/gm, '')

/** As GitHub makes them: a repeated heading gets -1, -2 and so on. */
function anchorsOf(file) {
  const slugs = [...proseOf(file).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((other) => other === slug).length
    return repeats > 0 ? `${slug}-${repeats}` : slug
  })
}

function relativeLinksOf(file) {
  const text = proseOf(file).replaceAll(/`[^`\n]*`/g, '')
  return (text.match(/(?<=\]\(|^\[.+\]: )[^\s)]+/gm) ?? []).filter((link) => !/^[a-z]+:/.test(link))
}

function resolves(file, link) {
  const [name, anchor] = decodeURI(link).split('#')
  const target = name ? path.resolve(path.dirname(file), name) : file
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor))
}

function brokenLinks(folder) {
  const pages = globSync('**/*.md', { cwd: folder, exclude: ['**/node_modules', '**/target', '**/dist'] })
  expect(pages).toContain('README.md')
  return pages.flatMap((page) => {
    const file = path.join(folder, page)
    return relativeLinksOf(file).flatMap((link) => (resolves(file, link) ? [] : `${page}: ${link}`))
  })
}

test('every relative link and anchor resolves', () => {
  expect(brokenLinks(root)).toEqual([])
})

test('a missing file, image or anchor is found', async () => {
  const folder = await makeWorkspace({
    'README.md': '[a](docs/a.md#the-x-key) [b](b.md) ![c](c.png) [d](docs/a.md#code) [e](#nowhere) `[f](f.md)`',
    'docs/a.md': '# The `x` key\n\n```sh\n# code\n```\n\n[up](../README.md)',
  })
  expect(brokenLinks(folder)).toEqual(['b.md', 'c.png', 'docs/a.md#code', '#nowhere'].map((it) => `README.md: ${it}`))
})
