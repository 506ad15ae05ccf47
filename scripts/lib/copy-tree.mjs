// A DSH plugin that copies the package tree out of the executable it runs in, then ends the process.
import fs from 'node:fs'
import path from 'node:path'

/** The executable's virtual file system has no `cp`. @param {string} from @param {string} to */
function copy(from, to) {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from))
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from)) copy(path.join(from, name), path.join(to, name))
}

export function apply() {
  let tree = String(process.argv[1])
  while (!fs.existsSync(path.join(tree, 'node_modules/@deepseek-ai/dsh-session'))) {
    if (tree === path.dirname(tree)) process.exit(1)
    tree = path.dirname(tree)
  }
  copy(tree, String(process.env.TREE_DESTINATION))
  process.exit(0)
}
