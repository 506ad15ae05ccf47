// Programs that come from the system's package manager.
import { existsSync } from 'node:fs'
import { Failure, run, which } from './process.ts'

const BROWSER_APPS = [
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  `${process.env.ProgramFiles}\\Google\\Chrome\\Application\\chrome.exe`,
]

export function findChromium(): string | undefined {
  const onPath = which('chromium', 'chromium-browser', 'google-chrome')
  return process.env.CHROMIUM_PATH || (onPath ?? BROWSER_APPS.find((file) => existsSync(file)))
}

const isPresent = {
  chromium: () => findChromium() !== undefined,
  // DSH's sandbox needs it on Linux only.
  bubblewrap: () => process.platform !== 'linux' || which('bwrap') !== undefined,
  // The benchmark's baselines and its load generator.
  nginx: () => which('nginx') !== undefined,
  ripgrep: () => which('rg') !== undefined,
  wrk: () => which('wrk') !== undefined,
  zstd: () => which('zstd') !== undefined,
}

/** Installs what is missing or, lacking the rights, fails with the command that does. */
export async function ensureInstalled(...packages: (keyof typeof isPresent)[]): Promise<void> {
  const missing = packages.filter((name) => !isPresent[name]())
  if (missing.length === 0) return
  const names = missing.join(' ')
  if (which('apt-get') && process.getuid?.() === 0) {
    console.error(`Installing ${names}`)
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
    // Another clone may be installing too. apt waits for dpkg's lock if told to, but never for that of its lists.
    const install = `apt-get update -qq; apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=600 ${names}`
    return run(['flock', '/var/lib/apt', 'sh', '-c', install], { env, stdio: ['ignore', 'ignore', 'inherit'] })
  }
  const commands = {
    'apt-get': `sudo apt-get install -y ${names}`,
    dnf: `sudo dnf install -y ${names}`,
    pacman: `sudo pacman -S ${names}`,
    brew: `brew install ${names.replace('chromium', 'google-chrome')}`,
    winget: 'winget install Google.Chrome',
  }
  const command = Object.entries(commands).find(([manager]) => which(manager))?.[1]
  throw new Failure(
    `Missing: ${names}. ${command ? `Run this, then try again:\n\n  ${command}` : 'Install and try again.'}`,
  )
}
